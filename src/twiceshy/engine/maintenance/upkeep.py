"""The daily round that keeps memory small and true. Each step is harmless to run again."""

import json
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from twiceshy.core.lessons import Lesson, Tier
from twiceshy.engine import background
from twiceshy.engine.home import Home
from twiceshy.engine.reports import views
from twiceshy.engine.reports.views import Json
from twiceshy.features.skills import run_queries
from twiceshy.lessons import tiers
from twiceshy.store import journal, lessons, proposals, skills
from twiceshy.store.database import get_meta, set_meta, transaction

_LAST_RUN = "last upkeep"
_LAST_COUNTED = "lesson that our skill was last reviewed after"
LESSONS_BETWEEN_REVIEWS = 10


class LastRun(NamedTuple):
    at: float = 0
    failed: Sequence[str] = ()


def maintain(home: Home, now: float, *, dry_run: bool = False) -> Json:
    """Of several at once, each waits its turn, and the later ones find nothing to do."""
    home.load_config()  # a broken one is one error, not one for each step
    if dry_run or not home.store_file.exists():
        with home.rehearsal() as db:
            return _run(home, db, now, dry_run=True) | {"dry_run": dry_run}
    with background.turn(home), home.store() as db:
        from twiceshy.engine.publish import publish
        from twiceshy.features.layouts import sync_entries

        report = _run(home, db, now)
        start, known = journal.last_id(db), {proposal.id for proposal in proposals.every(db)}
        report["warnings"] = sync_entries.sync(home, db)
        report["read"] = sorted({e.target for e in journal.since(db, start) if e.is_of_lesson})
        report["proposed"] += [one.id for one in proposals.every(db) if one.id not in known]
        publish(home, db)
        return report


def after_pass(home: Home, db: sqlite3.Connection, now: float, learned: Sequence[Lesson]) -> bool:
    """Returns whether anything ran. The caller holds the pass's lock."""
    if skills.requests(db, only_new=True):
        from twiceshy.engine.maintenance import upkeep_steps

        upkeep_steps.attempt(upkeep_steps.REQUESTS, home, db, now, dry_run=False)
    _look_back(home, db, now)
    if _is_due(db, now):
        # The first pass reads a whole history while the user waits, so skills wait for the next.
        _run(home, db, now, with_skills=bool(last_run(db).at))
        return True
    if any(lesson.tier is Tier.HOT for lesson in learned):  # the cap does not wait for tomorrow
        with transaction(db):
            tiers.cap(db, home.load_config().config, now)
        return True
    return False


def _look_back(home: Home, db: sqlite3.Connection, now: float) -> None:
    number, newest = lessons.added_after(db, int(get_meta(db, _LAST_COUNTED) or 0))
    has_runs, is_review_due = run_queries.has_new(db), number >= LESSONS_BETWEEN_REVIEWS
    if not (has_runs or is_review_due):
        return
    from twiceshy.engine.maintenance import upkeep_steps

    if has_runs:
        upkeep_steps.attempt(upkeep_steps.RUNS, home, db, now, dry_run=False)
    if is_review_due:
        set_meta(db, _LAST_COUNTED, str(newest))
        upkeep_steps.attempt(upkeep_steps.OWN_SKILL, home, db, now, dry_run=False)


def last_run(db: sqlite3.Connection) -> LastRun:
    return LastRun(*json.loads(get_meta(db, _LAST_RUN) or "[]")[:2])


def _is_due(db: sqlite3.Connection, now: float) -> bool:
    at, _, had_lessons = json.loads(get_meta(db, _LAST_RUN) or "[0, [], false]")
    # Until there is a lesson, any pass may be the first real one. And a clock can be put back.
    return bool(lessons.revision(db)) and (not had_lessons or abs(now - at) >= tiers.DAY)


def _run(
    home: Home,
    db: sqlite3.Connection,
    now: float,
    *,
    dry_run: bool = False,
    with_skills: bool = True,
) -> Json:
    from twiceshy.engine.maintenance import upkeep_steps
    from twiceshy.features.promotion import lines

    start, known = journal.last_id(db), {proposal.id for proposal in proposals.every(db)}
    before = last_run(db).at
    steps = [
        {"name": step.name, "error": upkeep_steps.attempt(step, home, db, now, dry_run=dry_run)}
        for step in upkeep_steps.STEPS
        if (step.rehearses or not dry_run) and (with_skills or step is not upkeep_steps.SKILLS)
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
        "files": lines.edited_since(db, start),
        "proposed": [proposal.id for proposal in proposals.every(db) if proposal.id not in known],
    }
