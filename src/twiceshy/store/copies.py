"""Copying a store, and telling a sound one from a damaged one."""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import msgspec

from twiceshy.core.lessons import Finding, Lesson
from twiceshy.store import journal
from twiceshy.store.compression import unpacked
from twiceshy.store.database import DamageError, connect, may_be_damage

SIDE_FILES = ("-wal", "-shm", "-journal")


def take(db: sqlite3.Connection, file: Path) -> None:
    """Write a checked copy that is one file. Raises `DamageError` if the store is not sound."""
    remove(file)
    os.close(os.open(file, os.O_CREAT | os.O_WRONLY, 0o600))
    with closing(connect(file)) as copy:
        db.backup(copy)
        copy.execute("PRAGMA journal_mode = DELETE")
        check(copy)


def check(db: sqlite3.Connection) -> None:
    try:
        if (said := db.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
            raise DamageError(said)
        db.execute("INSERT INTO lesson_words (lesson_words) VALUES ('integrity-check')")
        # SQLite has no checksums, so it does not notice damage inside a value.
        for sql, kind in (
            ("SELECT lesson FROM lessons", Lesson),
            ("SELECT finding FROM evidence", Finding),
            ("SELECT detail FROM proposals", dict),
        ):
            for (value,) in db.execute(sql):
                msgspec.json.decode(unpacked(value), type=kind)
        for _ in journal.since(db):
            pass
    except Exception as error:
        is_incomplete = getattr(error, "sqlite_errorname", "") == "SQLITE_ERROR"
        if may_be_damage(error) or is_incomplete or isinstance(error, TypeError):
            raise DamageError(str(error)) from error
        raise


def remove(file: Path) -> None:
    for ending in ("", *SIDE_FILES):
        Path(f"{file}{ending}").unlink(missing_ok=True)
    with suppress(OSError):
        Path(f"{file}.lock").rmdir()  # SQLite's, on a drive with no locks
