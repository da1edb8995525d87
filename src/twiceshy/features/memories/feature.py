"""Where the memories feature joins the engine."""

import sqlite3
from typing import TYPE_CHECKING

from twiceshy.engine import faults
from twiceshy.engine.feature import Eraser, Feature, Forgotten, Preview
from twiceshy.engine.home import Home

if TYPE_CHECKING:
    from twiceshy.engine.passes.learning_pass import Report


def _follow_memories(home: Home, db: sqlite3.Connection, report: "Report") -> None:
    from twiceshy.features.memories import sync_memories

    try:
        learned, warnings = sync_memories.sync(home, db)
    except sqlite3.Error:
        raise
    except Exception as error:  # or one odd file would stop every pass
        faults.record(home, error)
        return
    report.learned = list({one.id: one for one in (*report.learned, *learned)}.values())
    report.warnings += warnings


def _preview(_home: Home, db: sqlite3.Connection, gone: Forgotten) -> Preview:
    from twiceshy.features.memories import sync_memories

    return Preview(may_remain=sync_memories.may_remain(db, gone.lessons))


FEATURE = Feature("memories", after_reading=_follow_memories, erase=lambda: Eraser(_preview))
