"""Changes that wait for the user's yes."""

import hashlib
import json
import sqlite3
import time
from typing import Literal, NamedTuple

Action = Literal["accept", "reject", "set", "reset"]


class Proposal(NamedTuple):
    id: str
    at: float
    action: Action
    lesson: str | None
    detail: dict[str, str]


def add(db: sqlite3.Connection, action: Action, lesson: str | None, **detail: str) -> Proposal:
    """Asking twice for one thing makes one proposal."""
    encoded = json.dumps(detail, sort_keys=True)
    id = "p-" + hashlib.sha256(f"{action} {lesson} {encoded}".encode()).hexdigest()[:6]
    proposal = Proposal(id, time.time(), action, lesson, detail)
    db.execute("INSERT OR IGNORE INTO proposals VALUES (?, ?, ?, ?, ?)", (*proposal[:4], encoded))
    return proposal


def every(db: sqlite3.Connection) -> list[Proposal]:
    rows = db.execute("SELECT * FROM proposals ORDER BY at")
    return [Proposal(id, at, action, lesson, json.loads(d)) for id, at, action, lesson, d in rows]


def remove(db: sqlite3.Connection, id: str) -> None:
    """By its own id, or all those about one lesson."""
    db.execute("DELETE FROM proposals WHERE ? IN (id, lesson)", (id,))
