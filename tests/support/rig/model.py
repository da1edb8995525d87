"""A scripted model on loopback: Anthropic Messages, OpenAI Responses and Chat Completions, Gemini.

Each request that offers tools gets the next step. Steps, for every host:

    {"shell": "npm test"}
    {"read": "src/cart.js"}
    {"write": {"path": "a.txt", "text": "hello\\n"}}
    {"edit": {"path": "a.txt", "old": "hello", "new": "bye"}}   (whole lines)
    {"tool": "NAME", "input": {...}}                            (the host's own name)
    {"say": "Done."}

A step may add "tokens" (the input size to report, which can start a compaction) and
"when" (text that the request must contain, to keep a subagent's steps apart).
Requests without tools (titles) get `ModelServer.plain`, which may be {"status": 429}.
They take no step. A compaction request offers tools, so it takes one.
"""

import json
import threading
import uuid
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Call = Callable[[Json], tuple[str, Any]]


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex[:20]}"


def offered_tools(body: Json) -> set[str]:
    """Tool names in a request. Newer Codex models list them inside `input`."""
    pending = list(body.get("tools") or [])
    for item in body.get("input") or []:
        pending += item.get("tools") or []
    names = set()
    while pending:
        tool = pending.pop()
        pending += tool.get("tools") or tool.get("functionDeclarations") or []
        if name := tool.get("function", tool).get("name"):
            names.add(name)
    return names


def anthropic_reply(step: Json, body: Json, call: Call) -> tuple[Json, list[Json]]:
    block: Json
    if "say" in step:
        block, stop = {"type": "text", "text": step["say"]}, "end_turn"
        start = {**block, "text": ""}
        delta = {"type": "text_delta", "text": step["say"]}
    else:
        name, args = call(step)
        block = {"type": "tool_use", "id": new_id("toolu"), "name": name, "input": args}
        start, stop = {**block, "input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(args)}
    usage = {"input_tokens": step.get("tokens", 100), "output_tokens": 10}
    head = {"id": new_id("msg"), "type": "message", "role": "assistant"}
    head |= {"model": body.get("model", "scripted")}
    return {**head, "content": [block], "stop_reason": stop, "usage": usage}, [
        {"type": "message_start", "message": {**head, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": start},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def responses_reply(step: Json, body: Json, call: Call) -> tuple[Json, list[Json]]:
    item: Json
    if "say" in step:
        item = {"type": "message", "id": new_id("msg"), "role": "assistant"}
        item["content"] = [{"type": "output_text", "text": step["say"]}]
    else:
        name, args = call(step)
        if "tool" not in step and "exec" in offered_tools(body):
            # Code mode: the model reaches its tools through a JavaScript cell.
            name, args = "exec", f"text(await tools.{name}({json.dumps(args)}));"
        item = {"call_id": new_id("call"), "name": name}
        if "namespace" in step:
            item["namespace"] = step["namespace"]
        if isinstance(args, str):
            item |= {"type": "custom_tool_call", "input": args}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(args)}
    tokens = step.get("tokens", 100)
    usage = {"input_tokens": tokens, "output_tokens": 10, "total_tokens": tokens + 10}
    response = {"id": new_id("resp"), "output": [item], "usage": usage}
    return response, [
        {"type": "response.created", "response": {"id": response["id"]}},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": response},
    ]


def chat_reply(step: Json, body: Json, call: Call) -> tuple[Json, list[Json]]:
    message: Json = {"role": "assistant", "content": step.get("say")}
    if "say" not in step:
        name, args = call(step)
        function = {"name": name, "arguments": json.dumps(args)}
        one = {"index": 0, "id": new_id("call"), "type": "function", "function": function}
        message["tool_calls"] = [one]
    end = {"index": 0, "finish_reason": "stop" if "say" in step else "tool_calls"}
    tokens = step.get("tokens", 100)
    usage = {"prompt_tokens": tokens, "completion_tokens": 10, "total_tokens": tokens + 10}
    head = {"id": new_id("chatcmpl"), "created": 1, "model": "scripted"}
    chunk = head | {"object": "chat.completion.chunk"}
    whole = {"object": "chat.completion", "choices": [end | {"message": message}], "usage": usage}
    return head | whole, [
        chunk | {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        chunk | {"choices": [end | {"delta": {}}], "usage": usage},
    ]


def gemini_reply(step: Json, body: Json, call: Call) -> tuple[Json, list[Json]]:
    part: Json = {"text": step.get("say")}
    if "say" not in step:
        name, args = call(step)
        part = {"functionCall": {"name": name, "args": args}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    tokens = step.get("tokens", 100)
    usage = {"promptTokenCount": tokens, "totalTokenCount": tokens + 10}
    response = {"candidates": [candidate], "usageMetadata": usage}
    return response, [response]


REPLIES = {
    ":generateContent": gemini_reply,
    ":streamGenerateContent": gemini_reply,
    "/messages": anthropic_reply,
    "/responses": responses_reply,
    "/chat/completions": chat_reply,
}


class ModelServer(ThreadingHTTPServer):
    """Serves the steps in order, and keeps the request that each one answered."""

    def __init__(self, project: Path, steps: list[Json], call: Callable) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.call = lambda step: call(step, project)
        self.read: dict[int, str] = {}
        self.pending = list(enumerate(steps, start=1))
        self.plain: Json = {"say": "{}"}
        self.requests: list[Json] = []
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def take_step(self, body: Json, *, generates: bool) -> Json:
        with self.lock:
            self.requests += [body] if generates else []
            if not generates or not offered_tools(body):
                return self.plain
            text = json.dumps(body, ensure_ascii=False)
            for index, (number, step) in enumerate(self.pending):
                if step.get("when", "") in text:
                    del self.pending[index]
                    self.read[number] = text
                    return step
            return {"say": "Done."}


class Handler(BaseHTTPRequestHandler):
    server: ModelServer

    def log_message(self, format: str, *args: Any) -> None:
        """Stay quiet: the caller reads `ModelServer.read`."""

    def send(self, status: int, text: str, kind: str = "application/json") -> None:
        data = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def do_GET(self) -> None:
        self.send(404, "{}")

    def do_POST(self) -> None:
        raw = self.rfile.read(int(self.headers.get("Content-Length", "0")))
        try:
            body = json.loads(raw)
        except ValueError:
            self.send(400, '{"error": "the body is not plain JSON"}')
            return
        path = self.path.partition("?")[0]
        reply = next((reply for end, reply in REPLIES.items() if path.endswith(end)), None)
        step = self.server.take_step(body, generates=bool(reply))
        if not reply:
            counts = path.endswith("/count_tokens")
            self.send(200 if counts else 404, '{"input_tokens": 9}')
            return
        if "status" in step:
            self.send(step["status"], '{"type": "error", "error": {"message": "scripted"}}')
            return
        whole, events = reply(step, body, self.server.call)
        if not body.get("stream", path.endswith(":streamGenerateContent")):
            self.send(200, json.dumps(whole))
            return
        names = [f"event: {event['type']}\n" if "type" in event else "" for event in events]
        stream = "".join(
            f"{n}data: {json.dumps(e)}\n\n" for n, e in zip(names, events, strict=True)
        )
        stream += "data: [DONE]\n\n" if reply is chat_reply else ""
        self.send(200, stream, "text/event-stream")
