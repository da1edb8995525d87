"""Which lessons were given to which session."""

import sqlite3
from typing import NamedTuple

from twiceshy.hook.moment import GUARD


class Delivery(NamedTuple):
    at: float
    host: str
    session: str
    moment: str
    call_id: str
    lesson: str
    tokens: int  # its share of the text that it was part of


def add(db: sqlite3.Connection, delivery: Delivery) -> None:
    db.execute(
        "INSERT OR IGNORE INTO deliveries VALUES (?1, ?2, ?3, ?4, ?5, "
        "coalesce((SELECT lesson FROM lesson_aliases WHERE alias = ?6), ?6), ?7)",
        delivery,
    )


def every(db: sqlite3.Connection) -> list[Delivery]:
    return [Delivery(*row) for row in db.execute("SELECT * FROM deliveries ORDER BY rowid")]


def of_lesson(db: sqlite3.Connection, lesson: str) -> list[Delivery]:
    rows = db.execute("SELECT * FROM deliveries WHERE lesson = ?", (lesson,))
    return list(map(Delivery._make, rows))


def latest(db: sqlite3.Connection, lesson: str, most: int) -> list[Delivery]:
    sql = "SELECT * FROM deliveries WHERE lesson = ? ORDER BY at DESC LIMIT ?"
    return [Delivery(*row) for row in db.execute(sql, (lesson, most))]


def first_shown(db: sqlite3.Connection, after: float) -> list[tuple[str, str, float]]:
    """Return (lesson, session, time) of each lesson's first delivery to a session after `after`."""
    sql = "SELECT lesson, session, min(at) FROM deliveries WHERE at > ? GROUP BY lesson, session"
    return list(map(tuple, db.execute(sql, (after,))))


def times_stopped(db: sqlite3.Connection, lesson: str) -> int:
    sql = "SELECT count(*) FROM deliveries WHERE lesson = ? AND moment = ?"
    return int(db.execute(sql, (lesson, GUARD)).fetchone()[0])


def totals(db: sqlite3.Connection) -> tuple[int, int]:
    """How many lessons were given in all, and the tokens that they cost."""
    count, tokens = db.execute("SELECT count(*), total(tokens) FROM deliveries").fetchone()
    return count, int(tokens)


def tokens_since(db: sqlite3.Connection, at: float) -> int:
    sql = "SELECT total(tokens) FROM deliveries WHERE at >= ?"
    return int(db.execute(sql, (at,)).fetchone()[0])


def shared_out(tokens: int, lessons: int) -> list[int]:
    """The cost of one text, split between the lessons in it."""
    return [tokens // lessons + (place < tokens % lessons) for place in range(lessons)]
