"""Where set-up joins the engine: the doctor after each pass, undo, and restoring the store."""

import contextlib
import sqlite3
from collections.abc import Sequence

from twiceshy.core.errors import TwiceshyError
from twiceshy.engine.feature import Feature, Undoer
from twiceshy.engine.home import Home
from twiceshy.files.editor import Edit


def _after_pass(home: Home, db: sqlite3.Connection) -> None:
    from twiceshy.setup.doctor import examination

    examination.after_pass(home, db)


def _restore_store(home: Home, inode: int) -> bool:
    from twiceshy.setup import recovery

    return recovery.recover(home, inode)


def _diff(home: Home, edit: Edit) -> str | None:
    from twiceshy.hosts import servers
    from twiceshy.setup import install

    return servers.diff(edit) if install.is_a_hosts(home, edit) else None


def _follow_undo(home: Home, db: sqlite3.Connection, edits: Sequence[Edit]) -> None:
    from twiceshy.setup import install

    with contextlib.suppress(TwiceshyError):  # the undo may have broken the config again
        install.follow_undo(home, db, edits)


FEATURE = Feature(
    "setup",
    after_pass=_after_pass,
    undo=lambda: Undoer(diff=_diff, finish=_follow_undo),
    restore_store=_restore_store,
)
