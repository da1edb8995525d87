"""How much a lesson matters, from 0 to 10: a weighted sum of three scales.

With the default weights, 7.0 takes a lesson that holds beyond its own project and was needed in at
least three sessions. Repeats within one session count for nothing.
"""

from typing import NamedTuple

from twiceshy.core.config import Config
from twiceshy.core.language import Wording
from twiceshy.core.lessons import Lesson, Scope
from twiceshy.core.text import counted

_BY_SESSIONS = (0, 0, 3, 6, 8, 10)


class Part(NamedTuple):
    name: str
    points: int
    weight: float
    why: Wording


def score(lesson: Lesson, config: Config) -> float | None:
    """Return a lesson's impact from 0 to 10, or None if the user has switched the score off."""
    if not config.impact:
        return None
    return round(sum(part.points * part.weight for part in parts(lesson, config)), 1)


def is_high(lesson: Lesson, config: Config) -> bool:
    """Return whether a lesson's impact is high enough for promotion.

    Whatever the weights, one session is never enough.
    """
    points = score(lesson, config)
    return points is not None and points >= config.impact_threshold and _sessions(lesson) > 1


def parts(lesson: Lesson, config: Config) -> list[Part]:
    """Return the score's three parts, with weights that add up to 1 so that it stays in 0-10."""
    scales = (
        ("scope", _scope(lesson), config.scope_weight),
        ("recurrence", _recurrence(lesson), config.recurrence_weight),
        ("universality", _universality(lesson), config.universality_weight),
    )
    total = sum(weight for _, _, weight in scales) or 1
    return [Part(name, points, weight / total, why) for name, (points, why), weight in scales]


def _scope(lesson: Lesson) -> tuple[int, Wording]:
    """Score how widely the lesson has come up, and say why."""
    projects = min(len(lesson.projects), lesson.sessions)
    if projects > 1:
        why = Wording(f"it came up in {projects} projects", f"在 {projects} 个项目中出现过")
        return (7 if projects == 2 else 10), why
    if lesson.scope is not Scope.PROJECT:
        return 7, Wording("it is meant for more than one project", "它不只针对一个项目")
    return 4, Wording("it came up in one project", "只在一个项目中出现过")


def _sessions(lesson: Lesson) -> int:
    """Return how many sessions needed the lesson.

    A lesson that works is no longer seen, so the sessions that it helped count too.
    """
    return max(lesson.sessions, lesson.outcomes.helped)


def _recurrence(lesson: Lesson) -> tuple[int, Wording]:
    """Score how often the lesson was needed, and say why."""
    number = _sessions(lesson)
    why = Wording(f"it was needed in {counted(number, 'session')}", f"有 {number:,} 个会话需要它")
    return _BY_SESSIONS[min(number, len(_BY_SESSIONS) - 1)], why


def _universality(lesson: Lesson) -> tuple[int, Wording]:
    """Score how much of the user's work the lesson applies to, and say why."""
    recall = lesson.recall
    any_command = lesson.is_said or any(trigger.any_program for trigger in recall.triggers)
    if any_command and lesson.scope is Scope.GLOBAL:
        return 10, Wording("it holds in any project, whatever the task", "适用于任何项目、任何任务")
    if recall.portable or lesson.scope is not Scope.PROJECT:
        return 7, Wording(
            "it holds wherever that tool or language is used", "凡是用到该工具或语言的地方都适用"
        )
    if any_command:
        return 5, Wording("it holds throughout its project", "适用于它所在的整个项目")
    return 2, Wording("it is about one command of its project", "只涉及它所在项目的一条命令")
