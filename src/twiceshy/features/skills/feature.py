"""Where the skills feature joins the engine."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from twiceshy.core.config import Config
from twiceshy.engine.feature import (
    Eraser,
    EventWatcher,
    Feature,
    IndexPart,
    Operations,
    Step,
    Undoer,
)
from twiceshy.engine.home import Home
from twiceshy.files.editor import Edit
from twiceshy.store import lessons, proposals
from twiceshy.store.database import get_meta, set_meta

_LAST_COUNTED = "lesson that our skill was last reviewed after"
LESSONS_BETWEEN_REVIEWS = 10


def _tracker(db: sqlite3.Connection, redact_path: Callable[[str], str]) -> EventWatcher:
    from twiceshy.features.skills import run_tracker

    return run_tracker.Tracker(db, redact_path)


def _due_steps(db: sqlite3.Connection) -> Iterator[Step]:
    from twiceshy.features.skills import run_queries
    from twiceshy.store import skills

    if skills.requests(db, only_new=True):
        yield Step("requested skills", _requests)
    number, newest = lessons.added_after(db, int(get_meta(db, _LAST_COUNTED) or 0))
    if run_queries.has_new(db):
        yield Step("skills' runs", _runs)
    if number >= LESSONS_BETWEEN_REVIEWS:
        set_meta(db, _LAST_COUNTED, str(newest))
        yield Step("own skill", _own_skill)


def _skills(home: Home, db: sqlite3.Connection, now: float) -> None:
    from twiceshy.features.skills import upkeep

    upkeep.propose_retirements(db, home.load_config().config, now)
    upkeep.run(home, db)


def _requests(home: Home, db: sqlite3.Connection, _now: float) -> None:
    from twiceshy.features.skills import upkeep

    upkeep.answer_requests(home, db)


def _runs(home: Home, db: sqlite3.Connection, _now: float) -> None:
    from twiceshy.features.skills import retro

    retro.of_new_runs(home, db)


def _own_skill(home: Home, db: sqlite3.Connection, _now: float) -> None:
    from twiceshy.features.skills import retro

    retro.of_own_skill(home, db)


def _index_part(db: sqlite3.Connection, config: Config) -> IndexPart:
    from twiceshy.features.skills import skill_index

    now = skill_index.survey(db, config)
    return IndexPart(
        now.stamp, lambda old: skill_index.entries(db, config, now, old(skill_index.KEPT))
    )


def _operations() -> Operations:
    from twiceshy.features.skills import add, requests, retro

    return [
        add.AddSkill,
        requests.PatchSkill,
        requests.SplitSkill,
        requests.RemoveSkill,
        retro.KeepNote,
    ]


def _follow_undo(_home: Home, db: sqlite3.Connection, edits: Sequence[Edit]) -> None:
    from twiceshy.features.skills import pitfalls

    pitfalls.update_marks(db, [edit.real_path for edit in edits if edit.changes])


def _eraser() -> Eraser:
    from twiceshy.features.skills import erase

    return erase.ERASER


def _status(db: sqlite3.Connection, folder: Path) -> dict[str, Any]:
    from twiceshy.features.skills import installed

    counts = {
        "installed": len({one.name for one in installed.every(db, [installed.top_of(folder)])}),
        "generated": len({one.name for one in installed.generated(db)}),
        "waiting": sum(one.action.endswith(" skill") for one in proposals.every(db)),
    }
    return {"skills": counts}


FEATURE = Feature(
    "skills",
    event_watcher=_tracker,
    due_steps=_due_steps,
    upkeep={"archive": Step("skills", _skills, rehearses=False, in_first_pass=False)},
    index_part=_index_part,
    operations=_operations,
    undo=lambda: Undoer(finish=_follow_undo),
    erase=_eraser,
    status=_status,
)
