"""OpenClaw's transcripts, written as it writes them."""

import json
import sqlite3
import sys
import uuid
from contextlib import closing
from datetime import UTC, datetime

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS session_windows (session_id TEXT PRIMARY KEY, session_key TEXT,
    updated_at INTEGER, transcript_updated_at INTEGER);
CREATE TABLE IF NOT EXISTS transcript_events (session_id TEXT, seq INTEGER, event_json TEXT,
    event_zstd BLOB, PRIMARY KEY (session_id, seq));
"""


def result(text, **details):
    return {"content": [{"type": "text", "text": text}], "details": details}


def ended(output, code):
    text = f"{output}\n\n(Command exited with code {code})" if code else output
    return result(text, status="completed", exitCode=code, aggregated=text)


class Session:
    def __init__(self, home, folder, key="agent:main:main"):
        self.id, self.key, self.rows = str(uuid.uuid4()), key, []
        self.agent = home / ".openclaw/agents/main"
        self.database = self.agent / "agent/openclaw-agent.sqlite"
        self.add("session", id=self.id, version=4, cwd=str(folder))
        self.add("custom", customType="model-snapshot", data={})

    def add(self, kind, **fields):
        now = datetime.now(UTC).isoformat()
        self.rows.append({"type": kind, "id": str(uuid.uuid4()), "timestamp": now, **fields})

    def message(self, role, content, **fields):
        self.add("message", message={"role": role, "content": content, **fields})

    def says(self, text, provenance=None, **sender):
        self.message("user", text, provenance=provenance, __openclaw=sender)

    def asks(self, tool, arguments, id=None):
        id = id or f"call_{uuid.uuid4().hex[:20]}"
        call = {"type": "toolCall", "id": id, "name": tool, "arguments": arguments}
        self.message("assistant", [call])
        return id

    def calls(self, tool, arguments, outcome, id=None, **fields):
        id = self.asks(tool, arguments, id)
        self.message("toolResult", toolCallId=id, toolName=tool, **outcome, **fields)
        return id

    def runs(self, command, output="", code=0, id=None, **arguments):
        return self.calls("exec", {"command": command, **arguments}, ended(output, code), id)

    def stored(self, upto=None):
        self.database.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.database)) as db, db:
            db.executescript(SCHEMA)
            window = (self.id, self.key, int(datetime.now(UTC).timestamp() * 1000))
            db.execute("REPLACE INTO session_windows VALUES (?, ?, ?, NULL)", window)
            db.execute("DELETE FROM transcript_events WHERE session_id = ?", [self.id])
            for seq, text in enumerate(map(json.dumps, self.rows[:upto])):
                forms = (text, None) if len(text) < 1024 else (None, zstd.compress(text.encode()))
                sql = "INSERT INTO transcript_events VALUES (?, ?, ?, ?)"
                db.execute(sql, (self.id, seq, *forms))
        return self.database / self.id

    def as_lines(self, ending=""):
        file = self.agent / f"sessions/{self.id}.jsonl{ending}"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(f"{json.dumps(row)}\n" for row in self.rows))
        return file
