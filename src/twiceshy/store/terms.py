"""Each lesson's key terms, by which similar lessons are found, and the See Also links."""

import json
import sqlite3
from collections.abc import Collection, Iterable

from twiceshy.core.lessons import Term

NEIGHBOURS = 24


def put(db: sqlite3.Connection, lesson: str, terms: Iterable[Term]) -> None:
    db.execute("DELETE FROM terms WHERE lesson = ?", (lesson,))
    db.executemany("INSERT INTO terms VALUES (?, ?, ?)", ((w, lesson, role) for role, w in terms))


def of_lesson(db: sqlite3.Connection, lesson: str) -> frozenset[Term]:
    rows = db.execute("SELECT role, term FROM terms WHERE lesson = ?", (lesson,))
    return frozenset(map(tuple, rows))


def neighbours(db: sqlite3.Connection, words: Collection[str]) -> dict[str, frozenset[Term]]:
    """The lessons that hold most of these words, and the fewest others, each with its terms."""
    rows = db.execute(
        """
        SELECT lesson FROM terms WHERE term IN (SELECT value FROM json_each(?)) GROUP BY lesson
        ORDER BY 3 * count(*) - (SELECT count(*) FROM terms AS own WHERE own.lesson = terms.lesson)
            DESC, lesson
        LIMIT ?
        """,
        (json.dumps(list(words)), NEIGHBOURS),
    ).fetchall()
    return {row[0]: of_lesson(db, row[0]) for row in rows}


def link(db: sqlite3.Connection, lesson: str, others: Iterable[str]) -> None:
    db.execute("DELETE FROM links WHERE lesson = ?", (lesson,))
    db.executemany("INSERT OR IGNORE INTO links VALUES (?, ?)", ((lesson, one) for one in others))


def links_from(db: sqlite3.Connection, lesson: str) -> list[str]:
    return [row[0] for row in db.execute("SELECT other FROM links WHERE lesson = ?", (lesson,))]


def linked(db: sqlite3.Connection, lesson: str, most: int) -> list[str]:
    """Return the ids of up to `most` lessons that link to this one, or that it links to."""
    rows = db.execute(
        "SELECT other FROM links WHERE lesson = ?1 UNION SELECT lesson FROM links WHERE other = ?1 "
        "LIMIT ?2",
        (lesson, most),
    )
    return [row[0] for row in rows]
