"""Where the team feature joins the engine."""

import sqlite3
from collections.abc import Mapping
from pathlib import Path

from twiceshy.core.lessons import Lesson
from twiceshy.engine.actions.base import Action
from twiceshy.engine.feature import Eraser, Feature, FollowUp
from twiceshy.engine.home import Home


def _receive(home: Home, db: sqlite3.Connection) -> None:
    from twiceshy.features.team import receive

    receive.keep_in_step(home, db)


def _actions() -> Mapping[str, Action]:
    from twiceshy.features.team import actions, skill_actions

    return actions.ACTIONS | skill_actions.ACTIONS


def _retirement(
    home: Home, db: sqlite3.Connection, lesson: Lesson, here: Path | None
) -> FollowUp | None:
    from twiceshy.features.team import shared_lessons

    return shared_lessons.retirement(home, db, lesson, here)


def _eraser() -> Eraser:
    from twiceshy.features.team import erase

    return erase.ERASER


FEATURE = Feature(
    "team", before_publish=_receive, actions=_actions, on_resolve=_retirement, erase=_eraser
)
