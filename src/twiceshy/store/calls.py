"""Reading back the redacted calls."""

import contextlib
import shlex
import sqlite3
from collections.abc import Collection, Iterator
from typing import NamedTuple

from twiceshy.core.events import Outcome

_SHARED = "host, id, session, project, at, command, outcome"
_COLUMNS = f"{_SHARED}, verdict, folder, dialect, escalated, exit_code"
COMMANDS, TOOLS = "calls", "tool_calls"  # the tables
TOOL_DIALECT = "tool"  # what a call of a tool has in place of a shell's dialect
_COLUMNS_OF = {
    COMMANDS: _COLUMNS,
    TOOLS: f"{_SHARED}, NULL, folder, '{TOOL_DIALECT}', 0, NULL",
}
_READING_TOOLS = ("tool:read", "tool:read_file", "tool:view", "tool:grep")
_MOST_TRIED = 200
_MOST_WORDS = 30  # for more, reading every call is quicker than filtering
_RECENT_CALLS = 50_000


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
    exit_code: int | None = None


class Action(NamedTuple):
    """A command, an edit or a read, as a guard would have met it."""

    host: str
    id: str
    session: str
    project: str
    at: float
    command: str
    path: str
    folder: str  # where the command started
    has_failed: bool = False
    is_read: bool = False  # of the path


def newest(db: sqlite3.Connection, table: str = COMMANDS) -> int:
    """The number of the call that was stored last."""
    return int(db.execute(f"SELECT coalesce(max(number), 0) FROM {table}").fetchone()[0])


def after(db: sqlite3.Connection, table: str, number: int) -> Iterator[Call]:
    sql = f"SELECT {_COLUMNS_OF[table]} FROM {table} WHERE number > ?"
    return map(Call._make, db.execute(sql, (number,)))


def holding(
    db: sqlite3.Connection, table: str, project: str, words: Collection[str], up_to: int
) -> Iterator[Call]:
    """Return a project's calls, up to number `up_to`, that hold one of the lower-case words.

    With no words, or too many to filter by, all of its calls up to that number are returned.
    """
    words = words if 0 < len(words) <= _MOST_WORDS else [""]
    sql = f"SELECT {_COLUMNS_OF[table]} FROM {table} WHERE number <= ? AND project = ?"
    return map(Call._make, db.execute(f"{sql} AND ({_holds_any(words)})", (up_to, project, *words)))


def successes(
    db: sqlite3.Connection, project: str, words: Collection[str], most: int
) -> list[Call]:
    """A project's recent commands that hold one of the words and did not fail, newest first."""
    rows = db.execute(
        f"SELECT {_COLUMNS} FROM calls WHERE number > ? AND project = ? AND outcome = ? "
        f"AND verdict IS NULL AND ({_holds_any(words)}) ORDER BY number DESC LIMIT ?",
        (newest(db) - _RECENT_CALLS, project, Outcome.OK, *words, most),
    )
    return list(map(Call._make, rows))


def _holds_any(words: Collection[str]) -> str:
    return " OR ".join(["instr(lower(command), ?)"] * len(words))


def named(db: sqlite3.Connection, host: str, id: str, at: float) -> Call | None:
    sql = f"SELECT {_COLUMNS} FROM calls WHERE at = ? AND host = ? AND id = ?"
    row = db.execute(sql, (at, host, id)).fetchone()
    return Call._make(row) if row else None


def following(db: sqlite3.Connection, failed: Call, seconds: float, most: int) -> list[Call]:
    """Return the commands that the same session ran within `seconds` after the failed one."""
    sql = (
        f"SELECT {_COLUMNS} FROM calls WHERE at > ? AND at < ? AND session = ? ORDER BY at LIMIT ?"
    )
    return list(
        map(Call._make, db.execute(sql, (failed.at, failed.at + seconds, failed.session, most)))
    )


def leading_up_to(db: sqlite3.Connection, call: Call, seconds: float) -> Iterator[str]:
    """Return the commands that the same session ran within `seconds` before this call."""
    sql = "SELECT command FROM calls WHERE at >= ? AND at < ? AND session = ?"
    return (row[0] for row in db.execute(sql, (call.at - seconds, call.at, call.session)))


def projects(db: sqlite3.Connection, after: int = 0) -> set[str]:
    return {row[0] for row in db.execute("SELECT project FROM calls WHERE number > ?", (after,))}


def latest(db: sqlite3.Connection, project: str, most: int) -> list[Call]:
    """Return a project's last `most` commands, oldest first."""
    sql = f"SELECT {_COLUMNS} FROM calls WHERE project = ? ORDER BY at DESC, number DESC LIMIT ?"
    return list(map(Call._make, db.execute(sql, (project, most))))[::-1]


def actions_since(db: sqlite3.Connection, at: float, project: str | None = None) -> list[Action]:
    """Return the commands, edits and reads that were carried out, newest first."""
    shared, wanted = "host, id, session, project, at", "at > ?1 AND project = coalesce(?2, project)"
    rows = db.execute(
        f"SELECT {shared}, command, '', folder, outcome = ?4 OR verdict IS NOT NULL FROM calls "
        f"WHERE {wanted} AND outcome != ?3 UNION ALL "
        f"SELECT {shared}, '', path, '', 0 FROM edits WHERE {wanted}",
        (at, project, Outcome.NOT_RUN, Outcome.FAILED),
    )
    found = [Action(*row) for row in rows]
    sql = f"SELECT {shared}, command, folder FROM tool_calls WHERE {wanted} AND outcome = ?3"
    for host, id, session, its_project, when, text, folder in db.execute(
        sql, (at, project, Outcome.OK)
    ):
        if text.partition(" ")[0].lower() in _READING_TOOLS:
            with contextlib.suppress(ValueError):  # it was cut inside a quotation
                paths = [x[7:] for x in shlex.split(text) if x.startswith("--path=")]
                call = (host, id, session, its_project, when)
                found += [Action(*call, "", path, folder, is_read=True) for path in paths]
    return sorted(found, key=lambda one: -one.at)


def worked_with(db: sqlite3.Connection, word: str) -> list[str]:
    sql = "SELECT command FROM calls WHERE outcome = ? AND instr(command, ?) LIMIT ?"
    return [row[0] for row in db.execute(sql, (Outcome.OK, word, _MOST_TRIED))]
