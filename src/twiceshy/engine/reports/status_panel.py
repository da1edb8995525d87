"""The figures of `status`: what memory holds, what it costs today, and what helped."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from twiceshy.core import config_files
from twiceshy.core.config import Config
from twiceshy.core.errors import TwiceshyError
from twiceshy.core.lessons import Kind, Lesson, Status, Tier
from twiceshy.engine import feature
from twiceshy.engine.home import Home
from twiceshy.engine.maintenance import archive, upkeep
from twiceshy.engine.reports import browse, progress, views
from twiceshy.engine.reports.views import Json
from twiceshy.hook.budget import midnight
from twiceshy.lessons.tiers import DAY, HOT_LINES
from twiceshy.store import deliveries, lessons, proposals
from twiceshy.store.lessons import Summary


def panel(home: Home, db: sqlite3.Connection, folder: Path, now: float) -> Json:
    every, is_shown = lessons.summaries(db), browse.shown_in(db, folder)
    active = [lesson for lesson in every if lesson.status is Status.ACTIVE]
    statuses, tiers = Counter(one.status for one in every), Counter(one.tier for one in active)
    months, last, waiting = archive.by_month(every), upkeep.last_run(db), proposals.every(db)
    held = (one for one in every if one.status is Status.HELD)
    to_review = {one.id for one in held} | {one.id for one in waiting}
    return {
        "lessons": {status.value: statuses[status] for status in Status},
        "waiting_for_review": len(to_review - proposals.snoozed(db).keys()),
        "recorded": {
            "today": _by_kind(every, midnight(now)),
            "week": _by_kind(every, now - 7 * DAY),
            "total": _by_kind(every, float("-inf")),
        },
        "tiers": {tier.value: tiers[tier] for tier in Tier},
        "hot_cap": HOT_LINES,
        **_of_features(db, folder),
        "archive": {"lessons": sum(month["lessons"] for month in months), "months": len(months)},
        "tokens": {"today": deliveries.tokens_since(db, midnight(now)), **_budget(home)},
        "helped_most": _helped_most(db, active, is_shown),
        "recent": progress.measure(home, db, active, is_shown, now),
        "last_upkeep": views.timestamp(last.at) if last.at else None,
        "failed_steps": list(last.failed),
    }


def _by_kind(every: Sequence[Summary], since: float) -> dict[str, int]:
    counts = Counter(lesson.kind for lesson in every if lesson.first_seen >= since)
    return {kind.value: counts[kind] for kind in Kind}


def _of_features(db: sqlite3.Connection, folder: Path) -> Json:
    parts = (one.status(db, folder) for one in feature.every() if one.status)
    return {name: value for part in parts for name, value in part.items()}


def _budget(home: Home) -> Json:
    try:
        limit = config_files.daily_limit(home.load_config())
    except TwiceshyError:  # the warnings say what is wrong with it
        limit = None
    return {
        "budget": Config().daily_tokens if limit is None else limit,
        "enforced": limit is not None,
    }


def _helped_most(
    db: sqlite3.Connection, active: Sequence[Summary], is_shown: Callable[[Lesson], bool]
) -> list[Json]:
    counts = {one.id: one.outcomes.helped for one in active if one.outcomes.helped}
    found = progress.most_often(db, counts, is_shown)
    return [{"id": one["id"], "text": one["text"], "helped": one["times"]} for one in found]
