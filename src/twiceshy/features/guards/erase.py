"""Forgetting words that stand in the paths of edited files, which the hook notes for guards."""

import contextlib
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from twiceshy.engine.feature import Eraser, Forgotten
from twiceshy.engine.home import Home
from twiceshy.hook.notes import SESSIONS
from twiceshy.store.traces import Phrases


def _ledgers_with(home: Home, phrases: Phrases) -> Iterator[tuple[Path, bytes]]:
    """Yield each session's ledger that holds the words, with the rows that do not."""
    for file in (home.folder / SESSIONS).glob("*.order"):
        with contextlib.suppress(FileNotFoundError):
            rows = file.read_bytes().splitlines(keepends=True)
            kept = [row for row in rows if not phrases.are_in(*os.fsdecode(row).split("\0"))]
            if kept != rows:
                yield file, b"".join(kept)


def _erase(home: Home, _db: sqlite3.Connection, target: Forgotten) -> None:
    # Only typed words: a lesson's own command or path must not undo what another guard is owed.
    for file, kept in _ledgers_with(home, Phrases([target.typed])):
        home.write(file, kept)


def _has_words(home: Home, _db: sqlite3.Connection, text: str) -> bool:
    return any(_ledgers_with(home, Phrases([text])))


ERASER = Eraser(erase=_erase, has_words=_has_words)
