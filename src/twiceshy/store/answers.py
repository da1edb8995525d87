"""Commands that the user typed in chat, from when they are read until they are carried out."""

import sqlite3
from typing import NamedTuple


class Answer(NamedTuple):
    event: int
    at: float
    verb: str
    id: str  # a proposal's or a lesson's


def add(db: sqlite3.Connection, answer: Answer) -> None:
    db.execute("INSERT OR IGNORE INTO answers VALUES (?, ?, ?, ?)", answer)


def pending(db: sqlite3.Connection) -> list[Answer]:
    return [Answer(*row) for row in db.execute("SELECT * FROM answers ORDER BY at")]


def remove(db: sqlite3.Connection, answer: Answer) -> None:
    db.execute("DELETE FROM answers WHERE event = ?", (answer.event,))
