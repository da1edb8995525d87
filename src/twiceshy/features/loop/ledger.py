"""Themes: the rules that the user has stated, each with what became of it in the repository."""

import sqlite3
from dataclasses import dataclass
from datetime import date, datetime

from twiceshy.core.language import Wording
from twiceshy.core.lessons import Decision, Finding, Kind, Lesson, Status, Verdict
from twiceshy.core.text import counted
from twiceshy.detect.speech.insistence import without_demand
from twiceshy.features.loop import queries
from twiceshy.features.loop.queries import Entry, State
from twiceshy.lessons import stated_rules
from twiceshy.lessons.scopes import COMMUNICATION
from twiceshy.store import evidence, lessons
from twiceshy.store.database import transaction

SIGHTINGS, DATES = 3, 2
# When two lessons are merged, the theme takes whichever of their states is later in this order.
_ORDER = (State.WATCHING, State.PUSHING, State.PROPOSED, State.MERGED, State.REJECTED)


@dataclass(frozen=True)
class Theme:
    entry: Entry
    lesson: Lesson
    sightings: list[Finding]  # in the user's own words, oldest first

    @property
    def dates(self) -> list[date]:
        return sorted(
            {datetime.fromtimestamp(one.at).astimezone().date() for one in self.sightings}
        )

    @property
    def insisted(self) -> bool:
        return any(one.said and one.said.insisted for one in self.sightings)

    @property
    def qualifies(self) -> bool:
        is_repeated = len(self.sightings) >= SIGHTINGS and len(self.dates) >= DATES
        return _is_rule(self.lesson) and (is_repeated or self.insisted)

    @property
    def rule(self) -> str:
        return without_demand(self.lesson.text.en)

    @property
    def why(self) -> Wording:
        times, days = len(self.sightings), len(self.dates)
        if self.insisted:
            return Wording(
                "You insisted that this be kept, so it did not wait to be repeated.",
                "你明确要求记住这一条，所以没有等它重复出现。",
            )
        return Wording(
            f"You said this {counted(times, 'time')}, on {counted(days, 'day')}.",
            f"你在 {days} 天里说过 {times} 次。",
        )


def update(db: sqlite3.Connection, since: float) -> None:
    """Start watching each rule that the user has stated since `since`. Watching never expires."""
    with transaction(db):
        watched = {theme.lesson.id for theme in every(db)}
        for one in lessons.summaries(db):
            lesson = lessons.get(db, one.id) if one.last_seen >= since else None
            if lesson and lesson.id not in watched and _is_rule(lesson) and _heard(db, lesson):
                queries.save(db, Entry(lesson.id))


def every(db: sqlite3.Connection) -> list[Theme]:
    """Return all themes: those the user insisted on first, then the most repeated."""
    found: dict[str, Theme] = {}
    for entry in sorted(queries.every(db), key=lambda one: _ORDER.index(one.state)):
        lesson = lessons.get(db, entry.lesson)
        if lesson and (entry.state is not State.WATCHING or _is_rule(lesson)):
            found[lesson.id] = Theme(entry, lesson, _heard(db, lesson))
    return sorted(
        found.values(), key=lambda one: (not one.insisted, -len(one.sightings), one.lesson.id)
    )


def _is_rule(lesson: Lesson) -> bool:
    """Return whether the lesson is a lasting rule, stated by the user, that could go in a skill.

    Left out are failures' lessons, which quote a transcript, and rules on how to talk to the user,
    which belong to no one skill.
    """
    if not lesson.is_said or lesson.from_team or lesson.domain == COMMUNICATION:
        return False
    is_lasting = lesson.kind in (Kind.PREFERENCE, Kind.BETTER_APPROACH)
    stands = lesson.status is Status.ACTIVE or (lesson.status is Status.CANDIDATE and is_lasting)
    return stands and lesson.kind is not Kind.FACT and bool(without_demand(lesson.text.en))


def _heard(db: sqlite3.Connection, lesson: Lesson) -> list[Finding]:
    """Return the messages in which the user said it, each once.

    A model's wording counts if it passed the check against their message, or they accepted it.
    """
    seen = stated_rules.sightings(evidence.of_lesson(db, lesson.id))
    if any(said.doubt and said.doubt == lesson.reason for _, said in seen):
        return []  # the lesson's own wording failed that check
    is_accepted = lesson.decision is Decision.ACCEPTED
    found = {
        one.call_id: one
        for one, said in seen
        if not one.threats
        and (is_accepted or not said.by_agent or one.certain or said.verdict is Verdict.LASTING)
    }
    return list(found.values())
