"""Where the team feature joins the engine."""

import sqlite3
from pathlib import Path

from twiceshy.core.lessons import Lesson
from twiceshy.engine.feature import Eraser, Feature, FollowUp, Operations
from twiceshy.engine.home import Home


def _receive(home: Home, db: sqlite3.Connection) -> None:
    from twiceshy.features.team import receive

    receive.keep_in_step(home, db)


def _operations() -> Operations:
    from twiceshy.features.team import shared_lessons, shared_skills, trust_changes

    return [
        shared_lessons.Share,
        shared_skills.ShareSkill,
        trust_changes.Trust,
        trust_changes.Distrust,
    ]


def _retirement(
    home: Home, db: sqlite3.Connection, lesson: Lesson, here: Path | None
) -> FollowUp | None:
    from twiceshy.features.team import shared_lessons

    return shared_lessons.retirement(home, db, lesson, here)


def _eraser() -> Eraser:
    from twiceshy.features.team import erase

    return erase.ERASER


FEATURE = Feature(
    "team", before_publish=_receive, operations=_operations, on_resolve=_retirement, erase=_eraser
)
