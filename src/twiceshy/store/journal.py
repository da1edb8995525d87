"""Who changed what, and why: every edit of a user's file, and every change to a lesson."""

import json
import secrets
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from twiceshy.core.language import Wording

State = Literal["intended", "done", "undone"]
ITSELF = "twiceshy"  # the actor when nobody asked: learning and upkeep
_NO_REASON = Wording()
_operation: ContextVar[tuple[str, str] | None] = ContextVar("operation", default=None)


@dataclass(frozen=True)
class Entry:
    id: int
    at: float
    actor: str
    action: str
    target: str  # a file, or a lesson's id
    detail: dict[str, Any]
    state: State
    reason: Wording
    operation: str  # entries that share one were made together, and are undone together


@contextmanager
def operation(actor: str) -> Iterator[None]:
    """Everything journalled inside is one step, by this actor. An outer one takes precedence."""
    token = _operation.set(_operation.get() or (actor, secrets.token_hex(4)))
    try:
        yield
    finally:
        _operation.reset(token)


def current_actor() -> str:
    return (_operation.get() or (ITSELF,))[0]


def record(
    db: sqlite3.Connection,
    actor: str,
    action: str,
    target: str,
    detail: dict[str, Any],
    state: State = "done",
    reason: Wording = _NO_REASON,
) -> int:
    _, step = _operation.get() or (actor, secrets.token_hex(4))
    why = msgspec.json.encode(reason).decode()
    cursor = db.execute(
        "INSERT INTO journal VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
        (time.time(), actor, action, target, json.dumps(detail), state, why, step),
    )
    assert cursor.lastrowid is not None
    return cursor.lastrowid


def mark(db: sqlite3.Connection, entry_id: int, state: State) -> None:
    db.execute("UPDATE journal SET state = ? WHERE id = ?", (state, entry_id))


def entries(db: sqlite3.Connection, target: str) -> list[Entry]:
    """What was done to one target, newest first."""
    rows = db.execute("SELECT * FROM journal WHERE target = ? ORDER BY id DESC", (target,))
    return list(map(_entry, rows))


def _entry(row: sqlite3.Row) -> Entry:
    reason = msgspec.json.decode(row["reason"], type=Wording)
    return Entry(**{**row, "detail": json.loads(row["detail"]), "reason": reason})
