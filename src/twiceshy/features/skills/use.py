"""How much each skill is used, and how its runs ended."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from twiceshy.engine.reports.views import Json, timestamp
from twiceshy.features.skills import run_queries
from twiceshy.features.skills.run_queries import Ending, Run


def summaries(db: sqlite3.Connection) -> Callable[[str], Json]:
    """By a skill's name."""
    runs: dict[str, list[Run]] = defaultdict(list)
    for run in run_queries.every(db):
        runs[run.skill].append(run)
    return lambda name: summary(runs[name])


def summary(runs: Sequence[Run]) -> Json:
    endings = Counter(run.status for run in runs)
    return {
        "runs": len(runs),
        **{ending.value: endings[ending] for ending in Ending},
        "last_used": timestamp(runs[-1].at) if runs else None,
    }


def view(run: Run) -> Json:
    return {
        "at": timestamp(run.at),
        "host": run.host,
        "session": run.session,
        "status": run.status,
        "turns": run.turns,
        "errors": run.errors,
        "blocked": bool(run.blocks),
        "seconds": round(run.ended - run.at),
        "rating": run.rating or None,
    }
