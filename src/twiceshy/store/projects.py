"""Projects, and the names that each is known by."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple


class Project(NamedTuple):
    id: str
    name: str
    root: str  # a checkout of it, with `~` for the home folder; empty if none was ever found


def known_as(db: sqlite3.Connection, aliases: Iterable[str]) -> str | None:
    for alias in aliases:
        row = db.execute("SELECT project FROM project_aliases WHERE alias = ?", (alias,)).fetchone()
        if row:
            return str(row[0])
    return None


def save(db: sqlite3.Connection, project: Project, aliases: Iterable[str]) -> None:
    db.execute(
        "INSERT INTO projects VALUES (?, ?, ?) "
        "ON CONFLICT (id) DO UPDATE SET root = excluded.root WHERE root = ''",
        project,
    )
    rows = ((alias, project.id) for alias in aliases)
    db.executemany("INSERT OR IGNORE INTO project_aliases VALUES (?, ?)", rows)


def every(db: sqlite3.Connection) -> dict[str, Project]:
    return {row["id"]: Project(*row) for row in db.execute("SELECT * FROM projects")}


def name(db: sqlite3.Connection, id: str) -> str:
    row = db.execute("SELECT name FROM projects WHERE id = ?", (id,)).fetchone()
    return str(row[0]) if row else ""


def roots(db: sqlite3.Connection, ids: Iterable[str]) -> list[str]:
    sql = "SELECT root FROM projects WHERE id = ? AND root != ''"
    return [row[0] for id in ids for row in db.execute(sql, (id,))]


def aliases(db: sqlite3.Connection) -> dict[str, str]:
    return dict(map(tuple, db.execute("SELECT alias, project FROM project_aliases")))


def alias_count(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM project_aliases").fetchone()[0])
