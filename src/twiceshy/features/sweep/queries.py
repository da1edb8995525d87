"""The sweep's queue: a number for each typed message and recurring failure, without its text."""

import json
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

TEMPLATE_USES = 3  # transcripts in which long messages open with the same words


class Item(NamedTuple):
    n: int  # never given to another item
    key: int
    path: str  # its transcript; empty for a failure
    project: str
    at: float
    tokens: int


_COLUMNS = ", ".join(Item._fields)
_AMONG = "n IN (SELECT value FROM json_each(?))"
_IN_PROJECT = "project = coalesce(?, project)"


def add(
    db: sqlite3.Connection, key: int, path: str, project: str, at: float, tokens: int, opening: int
) -> None:
    """Queue an item unless it is known. `opening` hashes a long message's first words, or is 0."""
    db.execute(
        "INSERT INTO sweep_items (key, path, project, at, tokens, opening) "
        "SELECT ?1, ?2, ?3, ?4, ?5, ?6 WHERE ?1 NOT IN (SELECT key FROM sweep_items)",
        (key, path, project, at, tokens, opening),
    )


def skip_templates(db: sqlite3.Connection) -> None:
    db.execute(
        "UPDATE sweep_items SET state = 'skipped' WHERE state != 'skipped' AND opening IN "
        "(SELECT opening FROM sweep_items WHERE opening "
        "GROUP BY opening HAVING count(DISTINCT path) >= ?)",
        (TEMPLATE_USES,),
    )


def unread(db: sqlite3.Connection, project: str | None) -> list[Item]:
    """Return the latest project's items first, each project's oldest first.

    Those that a model has failed on come last, so that they hold up no others.
    """
    rows = db.execute(
        f"SELECT {_COLUMNS} FROM sweep_items WHERE state IN ('new', 'given') AND {_IN_PROJECT} "
        "ORDER BY faults, max(at) OVER (PARTITION BY project) DESC, project, at, n",
        (project,),
    )
    return [Item(*row) for row in rows]


def last_read(db: sqlite3.Connection, project: str, most: int) -> list[Item]:
    """Return a project's messages that a model has read, newest first."""
    rows = db.execute(
        f"SELECT {_COLUMNS} FROM sweep_items WHERE project = ? AND state = 'read' AND path != '' "
        "ORDER BY at DESC LIMIT ?",
        (project, most),
    )
    return [Item(*row) for row in rows]


def numbered(db: sqlite3.Connection, numbers: Iterable[int], project: str | None) -> list[Item]:
    rows = db.execute(
        f"SELECT {_COLUMNS} FROM sweep_items WHERE {_AMONG} AND {_IN_PROJECT} "
        "AND state != 'skipped' ORDER BY at, n",
        (json.dumps(list(numbers)), project),
    )
    return [Item(*row) for row in rows]


def mark_read(db: sqlite3.Connection, numbers: Iterable[int]) -> None:
    _update(db, "state = 'read'", numbers)


def count_fault(db: sqlite3.Connection, numbers: Iterable[int]) -> None:
    _update(db, "faults = faults + 1", numbers)


def mark_given(db: sqlite3.Connection, numbers: Iterable[int], project: str | None) -> None:
    """Remember the batch that `--answers` will answer, in place of any earlier one."""
    _update(db, "state = 'new'", given(db, project))
    _update(db, "state = 'given'", numbers)


def given(db: sqlite3.Connection, project: str | None) -> list[int]:
    sql = f"SELECT n FROM sweep_items WHERE state = 'given' AND {_IN_PROJECT}"
    return [row[0] for row in db.execute(sql, (project,))]


def remove(db: sqlite3.Connection, numbers: Iterable[int]) -> None:
    db.execute(f"DELETE FROM sweep_items WHERE {_AMONG}", (json.dumps(list(numbers)),))


def _update(db: sqlite3.Connection, change: str, numbers: Iterable[int]) -> None:
    db.execute(f"UPDATE sweep_items SET {change} WHERE {_AMONG}", (json.dumps(list(numbers)),))
