"""Where the guards feature joins the engine."""

import sqlite3
from collections.abc import Mapping, Sequence
from typing import Any

from twiceshy.core.lessons import Lesson
from twiceshy.engine.actions.base import Action
from twiceshy.engine.feature import Feature, Step
from twiceshy.engine.home import Home


def _check_lines(home: Home, db: sqlite3.Connection) -> None:
    from twiceshy.features.guards import switches

    switches.check_lines(home, db)


def _propose(home: Home, db: sqlite3.Connection, _now: float) -> None:
    from twiceshy.features.guards import switches

    switches.upkeep(home, db)


def _entries(db: sqlite3.Connection, given: Sequence[Lesson]) -> dict[str, Any]:
    from twiceshy.features.guards import compiler

    return compiler.entries(db, given)


def _actions() -> Mapping[str, Action]:
    from twiceshy.features.guards import actions

    return actions.ACTIONS


def _is_on(db: sqlite3.Connection, lesson: Lesson) -> bool:
    from twiceshy.features.guards import compiler

    return compiler.is_on(db, lesson)


FEATURE = Feature(
    "guards",
    after_pass=_check_lines,
    upkeep={"archive": Step("guards", _propose)},
    lesson_entries=_entries,
    actions=_actions,
    is_guard_on=_is_on,
)
