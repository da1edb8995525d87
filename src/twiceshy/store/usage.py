"""The optional model's account: what it used each day, and how far each transcript is queued."""

import sqlite3
from typing import NamedTuple


class Usage(NamedTuple):
    calls: int = 0
    tokens: int = 0
    seconds: float = 0


class Bookmark(NamedTuple):
    size: int = 0
    modified: int = 0
    place: bytes = b""


def today(db: sqlite3.Connection) -> str:
    return str(db.execute("SELECT date('now', 'localtime')").fetchone()[0])


def on(db: sqlite3.Connection, day: str) -> Usage:
    sql = "SELECT calls, tokens, seconds FROM model_usage WHERE day = ?"
    return Usage(*db.execute(sql, (day,)).fetchone() or ())


def add(db: sqlite3.Connection, day: str, used: Usage) -> None:
    db.execute(
        "INSERT INTO model_usage VALUES (?, ?, ?, ?) ON CONFLICT (day) DO UPDATE SET "
        "calls = calls + excluded.calls, tokens = tokens + excluded.tokens, "
        "seconds = seconds + excluded.seconds",
        (day, *used),
    )


def bookmark(db: sqlite3.Connection, path: str) -> Bookmark:
    sql = "SELECT size, modified, place FROM model_places WHERE path = ?"
    return Bookmark(*db.execute(sql, (path,)).fetchone() or ())


def save_bookmark(db: sqlite3.Connection, path: str, mark: Bookmark) -> None:
    db.execute("INSERT OR REPLACE INTO model_places VALUES (?, ?, ?, ?)", (path, *mark))
