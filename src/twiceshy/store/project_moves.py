"""Giving rows to another project. Tables are found in the schema, so that none is overlooked."""

import json
import sqlite3
from collections.abc import Collection, Iterator

import msgspec

from twiceshy.core.lessons import Finding
from twiceshy.store import layouts
from twiceshy.store.compression import unpacked
from twiceshy.store.database import tables_with

_AMONG = "IN (SELECT value FROM json_each(?))"
_MOVED_BY_KEY = {"project_aliases": "alias", "checkouts": "id"}


def sessions_of(db: sqlite3.Connection, project: str) -> set[str]:
    return {
        row[0]
        for table, columns in _tables(db)
        if "session" in columns
        for row in db.execute(
            f'SELECT DISTINCT session FROM "{table}" WHERE project = ?', (project,)
        )
    }


def findings_of(db: sqlite3.Connection, project: str) -> list[Finding]:
    rows = db.execute("SELECT finding FROM evidence WHERE project = ?", (project,))
    return [msgspec.json.decode(unpacked(row[0]), type=Finding) for row in rows]


def move_finding(db: sqlite3.Connection, finding: Finding, target: str) -> None:
    moved = msgspec.json.encode(msgspec.structs.replace(finding, project=target)).decode()
    db.execute(
        "UPDATE evidence SET project = ?, finding = ? WHERE host = ? AND call_id = ? AND part = ?",
        (target, moved, finding.host, finding.call_id, finding.part),
    )


def lessons_with_evidence(db: sqlite3.Connection, project: str) -> set[str]:
    sql = "SELECT DISTINCT lesson FROM evidence WHERE project = ?"
    return {row[0] for row in db.execute(sql, (project,))}


def move_rows(
    db: sqlite3.Connection, source: str, target: str, keys: dict[str, Collection[str]] | None
) -> None:
    """Move all rows but evidence, or those that have one of `keys`, which are given by column."""
    for table, columns in _tables(db):
        if table == "evidence":
            continue
        # A row that the target already has is the same fact, so one of the two is enough.
        sql = f'UPDATE OR REPLACE "{table}" SET project = ? WHERE project = ?'
        by = next((c for c in (_MOVED_BY_KEY.get(table), "session", "lesson") if c in columns), "")
        if keys is None:
            db.execute(sql, (target, source))
        elif by:
            db.execute(f"{sql} AND {by} {_AMONG}", (target, source, json.dumps(list(keys[by]))))
        elif "path" in columns:  # of a transcript, which is named for its session
            named = "EXISTS (SELECT 1 FROM json_each(?) AS one WHERE instr({}.path, one.value))"
            sessions = json.dumps(list(keys["session"]))
            db.execute(f"{sql} AND {named.format(table)}", (target, source, sessions))


def move_layouts(db: sqlite3.Connection, folders: Collection[str], target: str) -> None:
    for folder, record in layouts.records(db).items():
        if folder in folders:
            moved = msgspec.json.encode(msgspec.structs.replace(record, project=target)).decode()
            db.execute("UPDATE layouts SET record = ? WHERE folder = ?", (moved, folder))


def _tables(db: sqlite3.Connection) -> Iterator[tuple[str, set[str]]]:
    """Each table that has a `project` column, with all its columns."""
    for table in tables_with(db, "project"):
        columns = db.execute("SELECT name FROM pragma_table_info(?)", (table,))
        yield table, {row[0] for row in columns}
