"""The transcript of CodeBuddy's engine, as a test writes it."""

import json
import time
import uuid

HINT = '\n<system-reminder data-role="tool-hint">error: a hint</system-reminder>'


def framed(command, out, err, code):
    streams = f"Stdout: {out or '(empty)'}\nStderr: {err or '(empty)'}"
    return f"Command: {command}\n{streams}\nExit Code: {code}\nSignal: (none)"


class BuddySession:
    def __init__(self, home, folder, own=".codebuddy", parent=None):
        self.id, self._folder = str(uuid.uuid4()), str(folder)
        name = f"{parent.id}/subagents/agent-7" if parent else self.id
        self.file = home / own / "projects/work-shop" / f"{name}.jsonl"
        self.file.parent.mkdir(parents=True, exist_ok=True)

    def row(self, kind, detail=None, **more):
        row = {"id": str(uuid.uuid4()), "timestamp": time.time() * 1000, "type": kind, **more}
        row |= {"providerData": detail or {}, "sessionId": self.id, "cwd": self._folder}
        with self.file.open("a", encoding="utf-8") as file:
            print(json.dumps(row, ensure_ascii=False), file=file)
        return self

    def person(self, text, **detail):
        content = [{"type": "input_text", "text": text}]
        return self.row("message", detail, role="user", content=content)

    def agent(self, text="Done."):
        content = [{"type": "output_text", "text": text}]
        return self.row("message", role="assistant", content=content)

    def tool(self, name, arguments, text="", status="completed", **response):
        call = {"name": name, "callId": f"call_{uuid.uuid4().hex[:12]}"}
        batch = {"messageId": uuid.uuid4().hex}
        self.row("function_call", batch, arguments=json.dumps(arguments), **call)
        detail = {"toolResult": {"rawResponse": response} if response else {}}
        output = {"type": "text", "text": text + HINT}
        return self.row("function_call_result", detail, status=status, output=output, **call)

    def fails(self, command, error, code=1, out=""):
        text = framed(command, out, error, code)
        return self.tool("Bash", {"command": command}, text, exitCode=code, is_error=bool(code))

    def works(self, command, output=""):
        return self.fails(command, "", 0, output)
