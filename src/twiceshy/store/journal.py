"""Who changed what: every edit of a user's file, and the user's decisions."""

import json
import sqlite3
import time
from dataclasses import dataclass
from typing import Any, Literal

State = Literal["intended", "done", "undone"]


@dataclass(frozen=True)
class Entry:
    id: int
    at: float
    actor: str
    action: str
    target: str
    detail: dict[str, Any]
    state: State


def record(
    db: sqlite3.Connection,
    actor: str,
    action: str,
    target: str,
    detail: dict[str, Any],
    state: State = "done",
) -> int:
    cursor = db.execute(
        "INSERT INTO journal (at, actor, action, target, detail, state) VALUES (?, ?, ?, ?, ?, ?)",
        (time.time(), actor, action, target, json.dumps(detail), state),
    )
    assert cursor.lastrowid is not None
    return cursor.lastrowid


def mark(db: sqlite3.Connection, entry_id: int, state: State) -> None:
    db.execute("UPDATE journal SET state = ? WHERE id = ?", (state, entry_id))


def entries(db: sqlite3.Connection, target: str) -> list[Entry]:
    """What was done to one target, newest first."""
    rows = db.execute("SELECT * FROM journal WHERE target = ? ORDER BY id DESC", (target,))
    return [Entry(**{**row, "detail": json.loads(row["detail"])}) for row in rows]
