"""A scripted OpenAI-compatible endpoint on loopback, and things for a person to say to it."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

DOUBT = "why are you using npm? we use pnpm here"
RULE = "fyi amounts in this codebase are whole cents, not floats"


def long_message(*middle, steps=20):
    """A brief for one task."""
    lines = [f"Step {n} moves the widget number {n} onto the settings page." for n in range(steps)]
    return "\n".join([*lines[: steps // 2], *middle, *lines[steps // 2 :]])


def completion(content, tokens=None, finish="stop"):
    usage = {"usage": {"total_tokens": tokens}} if tokens else {}
    choice = {"message": {"content": content}, "finish_reason": finish}
    return json.dumps({"choices": [choice], **usage}).encode()


def note(batch, quote, text, kind="rule", about=None, **more):
    """An answer that cites each message of the batch with the words `about`, or the quotation."""
    numbers = [one["n"] for one in batch["messages"] if (about or quote) in one["text"]]
    return {"messages": numbers, "quote": quote, "text": text, "kind": kind, **more}


class Endpoint(ThreadingHTTPServer):
    """`answer` turns an item, or a sweep's batch, into a list of answers.

    `respond` may replace the whole response.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []  # each a path, headers and a body
        self.over = threading.Event()
        self.answer = lambda item: []

    def respond(self, handler, items):
        answers = [{"id": item.get("id"), **one} for item in items for one in self.answer(item)]
        handler.send(200, completion(json.dumps({"answers": answers}), tokens=700))

    def finds(self, quote, text, kind="rule", **more):
        """Answer with this note whenever a batch holds its quotation."""
        self.answer = lambda batch: [
            one for one in [note(batch, quote, text, kind, **more)] if one["messages"]
        ]

    @property
    def batches(self):
        return [batch for _, _, body in self.requests for batch in _items(body)]

    @property
    def texts(self):
        return [message["text"] for batch in self.batches for message in batch["messages"]]


def _items(body):
    data = json.loads(json.loads(body)["messages"][1]["content"])
    return data.get("items", [data])


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def send(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        self.server.requests.append((self.path, dict(self.headers), ""))
        self.send(404)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.requests.append((self.path, dict(self.headers), body))
        with contextlib.suppress(ConnectionError):
            self.server.respond(self, _items(body))


@contextlib.contextmanager
def serving():
    with Endpoint() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.over.set()
            server.shutdown()


@pytest.fixture
def endpoint(twiceshy):
    with serving() as server:
        for key, value in (("route", "openai"), ("endpoint", server.url), ("model", "scripted")):
            twiceshy("config", "set", f"llm.{key}", value)
        yield server


@pytest.fixture
def doubt(twiceshy, shop):
    """A session that has been read, in which the user said something that only a model can word."""
    session = twiceshy.session("claude-code", shop).works("npm install").person(DOUBT)
    twiceshy("learn")
    return session
