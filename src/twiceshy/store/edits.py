"""The paths of the files that agents edited."""

import sqlite3

from twiceshy.core.events import FileEdit


def add(db: sqlite3.Connection, edit: FileEdit, path: str, project: str) -> None:
    row = (edit.origin.host, edit.id, edit.origin.session, project, edit.at, path)
    db.execute("INSERT INTO edits VALUES (?, ?, ?, ?, ?, ?)", row)


def by_session(db: sqlite3.Connection, project: str) -> dict[str, list[tuple[float, str]]]:
    found: dict[str, list[tuple[float, str]]] = {}
    sql = "SELECT session, at, path FROM edits WHERE project = ? ORDER BY at"
    for session, at, path in db.execute(sql, (project,)):
        found.setdefault(session, []).append((at, path))
    return found


def any_between(db: sqlite3.Connection, session: str, start: float, end: float) -> bool:
    sql = "SELECT 1 FROM edits WHERE at BETWEEN ? AND ? AND session = ?"
    return db.execute(sql, (start, end, session)).fetchone() is not None
