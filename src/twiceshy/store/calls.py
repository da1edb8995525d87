"""Reading back the redacted calls."""

import sqlite3
from collections.abc import Collection, Iterator
from typing import NamedTuple

from twiceshy.core.events import Outcome
from twiceshy.hook.places import ANY

_COLUMNS = "host, id, session, project, at, command, outcome, verdict, folder, dialect, escalated"
_MOST_TRIED = 200


class Call(NamedTuple):
    host: str
    id: str
    session: str
    project: str
    at: float
    command: str
    outcome: str
    verdict: str | None  # set if it failed, also behind a pipe
    folder: str
    dialect: str
    escalated: bool


class Action(NamedTuple):
    """A command or an edit, as a guard would have met it."""

    host: str
    id: str
    session: str
    project: str
    at: float
    command: str
    path: str
    folder: str  # where the command started


def newest(db: sqlite3.Connection) -> int:
    """The number of the call that was stored last."""
    return int(db.execute("SELECT coalesce(max(number), 0) FROM calls").fetchone()[0])


def after(db: sqlite3.Connection, number: int) -> Iterator[Call]:
    return map(Call._make, db.execute(f"SELECT {_COLUMNS} FROM calls WHERE number > ?", (number,)))


def since(
    db: sqlite3.Connection, at: float, projects: Collection[str], up_to: int
) -> Iterator[Call]:
    # The `+` makes SQLite go by the index of times.
    rows = db.execute(
        f"SELECT {_COLUMNS} FROM calls WHERE at >= ? AND +number <= ? "
        f"AND (? OR project IN ({', '.join('?' * len(projects))}))",
        (at, up_to, ANY in projects, *projects),
    )
    return map(Call._make, rows)


def leading_up_to(db: sqlite3.Connection, call: Call, seconds: float) -> Iterator[str]:
    """The commands of its session in the time before it."""
    sql = "SELECT command FROM calls WHERE at >= ? AND at < ? AND session = ?"
    return (row[0] for row in db.execute(sql, (call.at - seconds, call.at, call.session)))


def projects(db: sqlite3.Connection, after: int = 0) -> set[str]:
    return {row[0] for row in db.execute("SELECT project FROM calls WHERE number > ?", (after,))}


def latest(db: sqlite3.Connection, project: str, most: int) -> list[Call]:
    """Oldest first."""
    sql = f"SELECT {_COLUMNS} FROM calls WHERE project = ? ORDER BY at DESC, number DESC LIMIT ?"
    return list(map(Call._make, db.execute(sql, (project, most))))[::-1]


def actions_since(db: sqlite3.Connection, at: float) -> Iterator[Action]:
    """Those that were carried out, newest first."""
    rows = db.execute(
        "SELECT host, id, session, project, at, command, '', folder FROM calls "
        "WHERE at > ?1 AND outcome != ?2 UNION ALL "
        "SELECT host, id, session, project, at, '', path, '' FROM edits WHERE at > ?1 "
        "ORDER BY at DESC",
        (at, Outcome.NOT_RUN),
    )
    return map(Action._make, rows)


def worked_with(db: sqlite3.Connection, word: str) -> list[str]:
    sql = "SELECT command FROM calls WHERE outcome = ? AND instr(command, ?) LIMIT ?"
    return [row[0] for row in db.execute(sql, (Outcome.OK, word, _MOST_TRIED))]
