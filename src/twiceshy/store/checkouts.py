"""The checkouts of each project, and the folder that each session started in."""

import sqlite3
from typing import NamedTuple

from twiceshy.store import projects


class Checkout(NamedTuple):
    """One git folder, with all its worktrees, as it was last seen."""

    id: str
    project: str
    name: str
    git: str  # its path, with `~` for the home folder; empty if it is on another machine
    former_git: str  # where it was before it was last moved
    born: int  # this and `inode` are from `hook.project.birth`
    inode: str
    remote: str  # an alias; empty if it has no remote
    first_commits: str  # separated by spaces; empty if unknown
    own_commit: str  # the newest that was made in it, and so came from no template


class SessionFolder(NamedTuple):
    session: str
    project: str
    checkout: str  # empty outside a repository, or if the folder was gone
    folder: str  # redacted
    is_in_excluded: bool = False  # its latest call reached an excluded folder


def every(db: sqlite3.Connection) -> list[Checkout]:
    """In the order in which they were first seen."""
    return [Checkout(*row) for row in db.execute("SELECT * FROM checkouts ORDER BY rowid")]


def save(db: sqlite3.Connection, checkout: Checkout) -> None:
    changes = ", ".join(f"{name} = excluded.{name}" for name in Checkout._fields[1:])
    db.execute(
        f"INSERT INTO checkouts VALUES ({', '.join('?' * len(checkout))}) "
        f"ON CONFLICT (id) DO UPDATE SET {changes}",
        checkout,
    )
    projects.count_change(db)


def session(db: sqlite3.Connection, id: str) -> SessionFolder | None:
    row = db.execute("SELECT * FROM session_folders WHERE session = ?", (id,)).fetchone()
    return SessionFolder(*row) if row else None


def sessions(db: sqlite3.Connection) -> dict[str, SessionFolder]:
    return {row[0]: SessionFolder(*row) for row in db.execute("SELECT * FROM session_folders")}


def save_session(db: sqlite3.Connection, record: SessionFolder) -> None:
    db.execute("INSERT OR REPLACE INTO session_folders VALUES (?, ?, ?, ?, ?)", record)


def first_calls(db: sqlite3.Connection) -> dict[str, tuple[str, float]]:
    """The folder and time of each session's first command, for sessions with no recorded folder."""
    rows = db.execute(
        "SELECT session, folder, min(at) FROM calls "
        "WHERE session NOT IN (SELECT session FROM session_folders) GROUP BY session"
    )
    return {session: (folder, at) for session, folder, at in rows}
