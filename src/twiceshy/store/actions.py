"""What agents did, as a guard would have met it: stored commands, and the paths of edits."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from twiceshy.core.events import FileEdit, Outcome
from twiceshy.hook.moment import GUARD

_MOST_TRIED = 200


class Action(NamedTuple):
    host: str
    id: str
    session: str
    project: str
    at: float
    command: str
    path: str
    folder: str  # where the command started


def add_edit(db: sqlite3.Connection, edit: FileEdit, path: str, project: str) -> None:
    row = (edit.origin.host, edit.id, edit.origin.session, project, edit.at, path)
    db.execute("INSERT INTO edits VALUES (?, ?, ?, ?, ?, ?)", row)


def since(db: sqlite3.Connection, at: float) -> Iterator[Action]:
    """Those that were carried out, newest first."""
    rows = db.execute(
        "SELECT host, id, session, project, at, command, '', folder FROM calls "
        "WHERE at > ?1 AND outcome != ?2 UNION ALL "
        "SELECT host, id, session, project, at, '', path, '' FROM edits WHERE at > ?1 "
        "ORDER BY at DESC",
        (at, Outcome.NOT_RUN),
    )
    return map(Action._make, rows)


def edits_by_session(db: sqlite3.Connection, project: str) -> dict[str, list[tuple[float, str]]]:
    found: dict[str, list[tuple[float, str]]] = {}
    sql = "SELECT session, at, path FROM edits WHERE project = ? ORDER BY at"
    for session, at, path in db.execute(sql, (project,)):
        found.setdefault(session, []).append((at, path))
    return found


def worked_with(db: sqlite3.Connection, word: str) -> list[str]:
    sql = "SELECT command FROM calls WHERE outcome = ? AND instr(command, ?) LIMIT ?"
    return [row[0] for row in db.execute(sql, (Outcome.OK, word, _MOST_TRIED))]


def first_shown(db: sqlite3.Connection, after: float) -> list[tuple[str, str, float]]:
    """Each lesson and session, with when the one was first given to the other."""
    sql = "SELECT lesson, session, min(at) FROM deliveries WHERE at > ? GROUP BY lesson, session"
    return list(map(tuple, db.execute(sql, (after,))))


def times_stopped(db: sqlite3.Connection, lesson: str) -> int:
    sql = "SELECT count(*) FROM deliveries WHERE lesson = ? AND moment = ?"
    return int(db.execute(sql, (lesson, GUARD)).fetchone()[0])
