"""Projects, and the names that each is known by."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from twiceshy.store.database import get_meta, set_meta

_REVISION = "projects revision"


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
    if db.executemany("INSERT OR IGNORE INTO project_aliases VALUES (?, ?)", rows).rowcount > 0:
        count_change(db)


def claim_aliases(db: sqlite3.Connection, id: str, aliases: Iterable[str]) -> None:
    """Give these aliases to the project, whichever had them before."""
    for alias in aliases:
        if known_as(db, [alias]) != id:
            db.execute("INSERT OR REPLACE INTO project_aliases VALUES (?, ?)", (alias, id))
            count_change(db)


def drop_aliases(db: sqlite3.Connection, id: str, aliases: Iterable[str]) -> None:
    sql = "DELETE FROM project_aliases WHERE alias = ? AND project = ?"
    db.executemany(sql, ((alias, id) for alias in aliases))
    count_change(db)


def replace(db: sqlite3.Connection, project: Project) -> None:
    db.execute("INSERT OR REPLACE INTO projects VALUES (?, ?, ?)", project)
    count_change(db)


def remove(db: sqlite3.Connection, id: str) -> None:
    db.execute("DELETE FROM projects WHERE id = ?", (id,))
    count_change(db)


def get(db: sqlite3.Connection, id: str) -> Project | None:
    row = db.execute("SELECT * FROM projects WHERE id = ?", (id,)).fetchone()
    return Project(*row) if row else None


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


def aliases_of(db: sqlite3.Connection, id: str, kind: str = "") -> list[str]:
    rows = db.execute("SELECT alias FROM project_aliases WHERE project = ? ORDER BY alias", (id,))
    return [row[0] for row in rows if row[0].startswith(kind)]


def revision(db: sqlite3.Connection) -> int:
    """A number that grows whenever the hook would find another project for some folder."""
    return int(get_meta(db, _REVISION) or 0)


def count_change(db: sqlite3.Connection) -> None:
    set_meta(db, _REVISION, str(revision(db) + 1))
