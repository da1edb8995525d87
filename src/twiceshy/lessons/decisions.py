"""The user's yes or no to a lesson. It outlasts any later evidence."""

import sqlite3
import time

from msgspec.structs import replace

from twiceshy.core.config import Config
from twiceshy.core.language import Wording
from twiceshy.core.lessons import Decision, Kind, Lesson, Status, Tier
from twiceshy.lessons import related
from twiceshy.store import lessons, proposals

_ACCEPTED = Wording("you accepted it", "你接受了它")
_REJECTED = Wording("you rejected it", "你拒绝了它")


def accept(db: sqlite3.Connection, lesson: Lesson, config: Config) -> Lesson:
    # A complaint that the user wants every agent to hear is a rule after all.
    kind = Kind.PREFERENCE if lesson.kind is Kind.USER_CORRECTION else lesson.kind
    tier = Tier.HOT if kind in (Kind.PREFERENCE, Kind.FACT) else lesson.tier
    lesson = replace(lesson, kind=kind, status=Status.ACTIVE, tier=tier, reason=Wording())
    return _decided(db, lesson, Decision.ACCEPTED, config)


def reject(db: sqlite3.Connection, lesson: Lesson, config: Config) -> Lesson:
    lesson = replace(lesson, status=Status.REJECTED, reason=_REJECTED)
    return _decided(db, lesson, Decision.REJECTED, config)


def _decided(db: sqlite3.Connection, lesson: Lesson, decision: Decision, config: Config) -> Lesson:
    lesson = replace(lesson, decision=decision, decided_at=time.time(), closed_at=0, overruled=())
    if decision is Decision.ACCEPTED:
        lessons.save(db, lesson, "accept", _ACCEPTED)
    else:
        lessons.save(db, lesson, "reject", _REJECTED)
    proposals.remove(db, lesson.id)
    related.weigh(db, lesson.id, config.semantic_threshold)
    lesson = lessons.get(db, lesson.id) or lesson
    winners = filter(None, (lessons.get(db, one.by) for one in lesson.overruled))
    ahead = max((max(one.decided_at, one.last_seen) for one in winners), default=0)
    if ahead > lesson.decided_at:  # the clock was set back, yet this is the user's latest word
        lesson = replace(lesson, decided_at=ahead + 0.001)
        lessons.save(db, lesson, "accept", _ACCEPTED)
        related.weigh(db, lesson.id, config.semantic_threshold)
    return lessons.get(db, lesson.id) or lesson
