"""A Gemini CLI chat, written as the host writes it."""

import hashlib
import json
import uuid
from datetime import UTC, datetime, timedelta

SHELL = "run_shell_command"


def framed(output, code=0):
    ending = f"\nExit Code: {code}" if code else ""
    text = f"Output: {output or '(empty)'}{ending}\nProcess Group PGID: 71"
    return f"<untrusted_context>\n{text}\n</untrusted_context>"


class GeminiSession:
    def __init__(self, home, folder, *, parent=None):
        self.id, self.messages = str(uuid.uuid4()), {}
        self.own = home / ".gemini/tmp/shop"
        name = f"{parent.id}/{self.id}" if parent else f"session-2026-05-04T09-12-{self.id[:8]}"
        self.file = self.own / f"chats/{name}.jsonl"
        self.file.parent.mkdir(parents=True, exist_ok=True)
        (self.own / ".project_root").write_text(str(folder), "utf-8")
        self._now, self._logged = datetime.now(UTC) - timedelta(hours=1), []
        hashed = hashlib.sha256(str(folder).encode()).hexdigest()
        kind = "subagent" if parent else "main"
        self.header = {"sessionId": self.id, "projectHash": hashed, "kind": kind}
        self.write(self.header).message("user", [{"text": "<session_context>…</session_context>"}])

    def write(self, row):
        with self.file.open("a", encoding="utf-8") as file:
            print(json.dumps(row, separators=(",", ":")), file=file)
        return self

    def message(self, type, content, **keys):
        self._now += timedelta(seconds=1)
        row = {"id": str(uuid.uuid4()), "timestamp": self._now.isoformat(), "type": type}
        row |= {"content": content, **keys}
        self.messages[row["id"]] = row
        return self.write(row).write({"$set": {"lastUpdated": row["timestamp"]}})

    def person(self, text, *more):
        self._logged.append({"sessionId": self.id, "type": "user", "message": text})
        (self.own / "logs.json").write_text(json.dumps(self._logged))
        return self.message("user", [{"text": one} for one in (text, *more)])

    def agent(self, text="Done."):
        return self.message("gemini", text, model="flash")

    def calls(self, name, args, status="success", shown="", **response):
        row = self.agent("").messages[next(reversed(self.messages))]
        call = {"id": f"{name}_{uuid.uuid4().hex}", "name": name, "args": args}
        self.write(row | {"toolCalls": [call | {"status": "scheduled"}]})
        result = [{"functionResponse": {"id": call["id"], "name": name, "response": response}}]
        row["toolCalls"] = [call | {"status": status, "displayName": shown, "result": result}]
        return self.write(row).write(row).message("user", result)

    def works(self, command, output=""):
        return self.calls(SHELL, {"command": command}, output=framed(output))

    def fails(self, command, output, code=1):
        return self.calls(SHELL, {"command": command}, output=framed(output, code))

    def as_document(self, **layout):
        """As older releases kept it."""
        file = self.file.with_suffix(".json")
        whole = self.header | {"messages": list(self.messages.values())}
        file.write_text(json.dumps(whole, **layout), "utf-8")
        return file
