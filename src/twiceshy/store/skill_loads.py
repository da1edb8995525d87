"""Which skill each session loaded, and when."""

import sqlite3
from typing import NamedTuple

# One load can show twice: as a tool's call, then as the text that the host puts in. And a long
# file is read in parts.
_SAME_LOAD_SECONDS = 30


class Load(NamedTuple):
    host: str
    id: str  # the host's own, of the call or the message
    session: str
    project: str
    at: float
    skill: str  # the name of its folder, without a plugin's prefix
    path: str  # of its SKILL.md, redacted; empty if the host gave only a name


def add(db: sqlite3.Connection, load: Load) -> bool:
    """Record that a skill was loaded. Return False if this load was known already."""
    same = db.execute(
        "UPDATE skill_loads SET path = coalesce(nullif(path, ''), ?) "
        "WHERE session = ? AND skill = ? AND abs(at - ?) <= ?",
        (load.path, load.session, load.skill, load.at, _SAME_LOAD_SECONDS),
    )
    if not same.rowcount:
        db.execute("INSERT INTO skill_loads VALUES (?, ?, ?, ?, ?, ?, ?)", load)
    return not same.rowcount


def in_session(db: sqlite3.Connection, session: str) -> list[Load]:
    """Return a session's skill loads, oldest first."""
    rows = db.execute("SELECT * FROM skill_loads WHERE session = ? ORDER BY at", (session,))
    return list(map(Load._make, rows))


def since(db: sqlite3.Connection, at: float, skill: str | None = None) -> list[Load]:
    """Return the loads after that time, of one skill or of all, oldest first."""
    sql = "SELECT * FROM skill_loads WHERE at > ? AND skill = coalesce(?, skill) ORDER BY at"
    return list(map(Load._make, db.execute(sql, (at, skill))))
