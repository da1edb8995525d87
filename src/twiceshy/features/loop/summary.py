"""Reports the loop's status and themes as plain data. `themes` uses no program or network."""

import sqlite3
from pathlib import Path

from twiceshy.core.language import Wording, tr
from twiceshy.core.text import counted
from twiceshy.engine.home import Home
from twiceshy.engine.reports import browse
from twiceshy.engine.reports.views import Json, timestamp
from twiceshy.features.loop import installation, ledger, state
from twiceshy.features.loop.ledger import Theme
from twiceshy.features.loop.queries import State

STATES = (State.PROPOSED, State.WATCHING, State.MERGED, State.REJECTED)
STATE_NAMES = {
    "proposed": Wording("proposed", "已提议"),
    "watching": Wording("watching", "观察中"),
    "merged": Wording("merged", "已合并"),
    "rejected": Wording("rejected", "已拒绝"),
}
MOST_WORDS = 5


def log_file(home: Home) -> Path:
    return home.folder / "loop.log"


def themes(home: Home, folder: Path) -> list[Json]:
    """Return the themes shown in this folder, in the order of `STATES`, most pressing first."""
    with home.store(create=False) as db:
        is_shown = browse.shown_in(db, folder)
        return [one for one in themes_in(db) if is_shown(browse.named(db, one["lesson"]))]


def themes_in(db: sqlite3.Connection) -> list[Json]:
    return sorted(map(_view, ledger.every(db)), key=lambda one: STATES.index(one["state"]))


def about(theme: Json) -> list[str]:
    count, days = theme["count"], len(theme["dates"])
    parts = [
        tr(
            f"said {counted(count, 'time')} on {counted(days, 'day')}",
            f"{days} 天里说过 {count} 次",
        ),
        theme["dates"] and tr("last on ", "最近是 ") + theme["dates"][-1],
        theme["insisted"] and tr("you insisted", "你明确要求记住"),
        theme["skill"],
        not theme["pull_request"] and theme["branch"],
    ]
    return [str(part) for part in parts if part]


def _view(theme: Theme) -> Json:
    entry = theme.entry
    words = dict.fromkeys(one.said.text for one in reversed(theme.sightings) if one.said)
    is_cut_short = entry.state is State.PUSHING
    unfinished = tr("The next run finishes proposing it.", "下一次运行会完成对它的提议。")
    return {
        "lesson": theme.lesson.id,
        "text": theme.rule,
        "state": (State.WATCHING if is_cut_short else entry.state).value,
        "count": len(theme.sightings),
        "dates": list(map(str, theme.dates)),
        "words": list(words)[:MOST_WORDS],
        "insisted": theme.insisted,
        "qualifies": theme.qualifies,
        "skill": entry.skill or None,
        "branch": entry.branch or None,
        "pull_request": entry.url or None,
        "note": unfinished if is_cut_short else str(entry.note) or None,
    }


def status(home: Home, now: float) -> Json:
    config = home.load_config().config
    with home.store(create=False) as db:
        kept, found = state.load(db), themes_in(db)
    scheduler = installation.scheduler_of(home)
    errors = {
        kept.sync_error: tr("At the last tick: ", "上次触发时："),
        kept.error: tr("In the last run: ", "上次运行时："),
    }
    return {
        "repository": config.loop_repo or None,
        "scheduler": scheduler,
        "last_tick": timestamp(kept.ticked) if kept.ticked else None,
        "last_run": timestamp(kept.analysed) if kept.analysed else None,
        "next_run": timestamp(state.next_run(kept, now, config.loop_at)) if scheduler else None,
        "synced": kept.synced or None,
        "errors": [f"{when}{error}" for error, when in errors.items() if error],
        "themes": {name.value: sum(one["state"] == name for one in found) for name in STATES},
        "pull_requests": sorted(
            {
                one["pull_request"] or one["branch"]
                for one in found
                if one["state"] == State.PROPOSED
            }
        ),
        "log": str(log_file(home)),
    }
