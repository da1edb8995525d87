"""Daily upkeep, which keeps memory small and accurate. Each step is harmless to run again."""

import json
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from twiceshy.core.lessons import Lesson, Tier
from twiceshy.engine import feature
from twiceshy.engine.home import Home
from twiceshy.engine.maintenance import upkeep_steps
from twiceshy.engine.reports import views
from twiceshy.engine.reports.views import Json
from twiceshy.lessons import tiers
from twiceshy.store import journal, lessons, proposals
from twiceshy.store.database import get_meta, set_meta, transaction

_LAST_RUN = "last upkeep"


class LastRun(NamedTuple):
    at: float = 0
    failed: Sequence[str] = ()


def after_pass(home: Home, db: sqlite3.Connection, now: float, learned: Sequence[Lesson]) -> bool:
    """Run the upkeep that is due after a pass. Return whether the daily steps or the cap ran.

    The caller holds the pass's lock.
    """
    for one in feature.every():
        for step in one.due_steps(db) if one.due_steps else ():
            upkeep_steps.attempt(step, home, db, now, dry_run=False)
    if _is_due(db, now):
        run(home, db, now, is_first_pass=not last_run(db).at)
        return True
    if any(lesson.tier is Tier.HOT for lesson in learned):  # the cap does not wait for tomorrow
        with transaction(db):
            tiers.cap(db, home.load_config().config, now)
        return True
    return False


def sync(home: Home, db: sqlite3.Connection) -> list[str]:
    """Let each feature exchange changes with the files that it follows. Returns warnings."""
    return [warning for one in feature.every() if one.sync for warning in one.sync(home, db)]


def last_run(db: sqlite3.Connection) -> LastRun:
    return LastRun(*json.loads(get_meta(db, _LAST_RUN) or "[]")[:2])


def _is_due(db: sqlite3.Connection, now: float) -> bool:
    at, _, had_lessons = json.loads(get_meta(db, _LAST_RUN) or "[0, [], false]")
    # Until there is a lesson, any pass may be the first real one. And a clock can be put back.
    return bool(lessons.revision(db)) and (not had_lessons or abs(now - at) >= tiers.DAY)


def run(
    home: Home,
    db: sqlite3.Connection,
    now: float,
    *,
    dry_run: bool = False,
    is_first_pass: bool = False,
) -> Json:
    """Run the day's steps, and return the report that `maintain --json` prints."""
    start, known = journal.last_id(db), {proposal.id for proposal in proposals.every(db)}
    before = last_run(db).at
    steps = [
        {"name": step.name, "error": upkeep_steps.attempt(step, home, db, now, dry_run=dry_run)}
        for step in upkeep_steps.every()
        if (step.rehearses or not dry_run) and (step.in_first_pass or not is_first_pass)
    ]
    failed = [step["name"] for step in steps if step["error"]]
    set_meta(db, _LAST_RUN, json.dumps([now, failed, bool(lessons.revision(db))]))
    done = journal.targets_since(db, start)
    return {
        "at": views.timestamp(now),
        "previous": views.timestamp(before) if before else None,
        "dry_run": dry_run,
        "steps": steps,
        **{name: done.get(action, []) for action, name in upkeep_steps.COUNTED.items()},
        "read": [],
        "warnings": [],
        "files": journal.edited_since(db, start),
        "proposed": [proposal.id for proposal in proposals.every(db) if proposal.id not in known],
    }
