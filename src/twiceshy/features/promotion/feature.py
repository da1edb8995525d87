"""Where the promotion feature joins the engine."""

import sqlite3
from pathlib import Path
from typing import Any

from twiceshy.engine.feature import Eraser, Feature, Operations, Step, Undoer
from twiceshy.engine.home import Home
from twiceshy.files.editor import Edit
from twiceshy.store.journal import Entry


def _promote_due(home: Home, db: sqlite3.Connection, _now: float) -> None:
    from twiceshy.features.promotion import promoter

    promoter.upkeep(home, db)


def _sync_blocks(home: Home, db: sqlite3.Connection) -> None:
    from twiceshy.features.promotion import queries

    if queries.may_be_behind(db):
        from twiceshy.features.promotion import sync_blocks

        sync_blocks.keep_in_step(home, db)


def _operations() -> Operations:
    from twiceshy.features.promotion import promoter

    return [promoter.Promote, promoter.Unpromote]


def _foresee(home: Home, db: sqlite3.Connection, start: int) -> tuple[str, list[str]]:
    from twiceshy.features.promotion import sync_blocks

    return sync_blocks.foreseen(home, db, start)


def _drop_empty_block(db: sqlite3.Connection, entry: Entry, edit: Edit) -> Edit:
    """Take the block out too, if the lines that shared it have gone since."""
    from twiceshy.features.promotion import lines
    from twiceshy.lessons.due import PROMOTE

    has_changed = entry.action == PROMOTE and edit.after_hash != entry.detail["before"]
    return lines.without_empty_block(db, edit) if has_changed else edit


def _eraser() -> Eraser:
    from twiceshy.features.promotion import erase

    return erase.ERASER


def _status(db: sqlite3.Connection, folder: Path) -> dict[str, Any]:
    from twiceshy.engine.reports import browse
    from twiceshy.features.promotion import promoter
    from twiceshy.store import lessons

    is_shown = browse.shown_in(db, folder)
    counts = {
        file: sum(map(is_shown, filter(None, (lessons.get(db, id) for id in ids))))
        for file, ids in promoter.by_file(db).items()
    }
    return {"promotions": {file: number for file, number in counts.items() if number}}


FEATURE = Feature(
    "promotion",
    upkeep={"cap": Step("promotion", _promote_due)},  # promotion makes lessons hot
    before_publish=_sync_blocks,
    operations=_operations,
    foresee_files=_foresee,
    undo=lambda: Undoer(amend_edit=_drop_empty_block),
    erase=_eraser,
    status=_status,
)
