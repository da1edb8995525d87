"""The sweep that runs by itself, at most once a day, for a user who has agreed to that."""

import sqlite3
import time

from twiceshy.core.config import Config
from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import tr
from twiceshy.core.text import counted
from twiceshy.engine import notices
from twiceshy.engine.home import Home
from twiceshy.lessons.tiers import DAY
from twiceshy.store.database import get_meta, set_meta, transaction

_LAST = "last daily sweep"


def sweep_if_due(home: Home) -> None:
    """Sweep the new messages, and tell the user how it went. Call it without the pass's lock."""
    config = home.load_config().config
    if not config.llm_daily or config.llm_route == Config.llm_route:
        return
    with home.store() as db:
        if not _claim_today(db):
            return
        # Only here, so that without consent no pass loads the code that reaches a network.
        from twiceshy.features.sweep import sweeper
        from twiceshy.features.sweep.material import Material
        from twiceshy.llm import routes

        try:
            model = routes.chosen(config)
        except TwiceshyError as error:
            _tell_of_trouble(home, str(error))
            return
        report, trouble = sweeper.with_model(home, db, config, model, Material(home, db, config))
    if learned := len(report["learned"]):
        notices.tell(
            home,
            tr(
                f"The daily sweep learned {counted(learned, 'lesson')} (`twiceshy list`).",
                f"每日梳理学到了 {learned:,} 条经验（`twiceshy list`）。",
            ),
        )
    if not report["finished"]:
        _tell_of_trouble(home, trouble)


def _claim_today(db: sqlite3.Connection) -> bool:
    """Record the attempt beforehand, so that one which fails or is killed is not repeated."""
    with transaction(db):
        is_due = abs(time.time() - float(get_meta(db, _LAST) or 0)) >= DAY  # clocks can go back
        if is_due:
            set_meta(db, _LAST, str(time.time()))
        return is_due


def _tell_of_trouble(home: Home, trouble: str) -> None:
    notices.tell(home, tr(f"The daily sweep stopped. {trouble}", f"每日梳理中止了。{trouble}"))
