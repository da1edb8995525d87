"""Choosing what a model reads at once: messages, failures, and the lessons that bear on them."""

import sqlite3
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from twiceshy.core.lessons import Kind, Lesson, Scope, Status, Verdict
from twiceshy.core.text import tokens
from twiceshy.detect.notes.quotations import squeezed
from twiceshy.detect.speech import stance
from twiceshy.engine.reports.views import Json
from twiceshy.features.sweep import queries
from twiceshy.features.sweep.material import FRAME_TOKENS, Material, Message
from twiceshy.lessons import stated_rules
from twiceshy.store import evidence, lessons

COPIES = 3  # of the same words; more would show a model nothing new
LESSONS_SHARE = 0.2  # of a batch's room
EARLIER_TOKENS = 2_000  # of messages read before, against which a new one may show a habit
_STATES = {Status.ACTIVE: "", Status.CANDIDATE: "proposed"}


@dataclass
class Batch:
    numbers: list[int] = field(default_factory=list)  # the unread items that an answer settles
    messages: list[tuple[int, Message]] = field(default_factory=list)
    failures: list[Json] = field(default_factory=list)
    lessons: list[Json] = field(default_factory=list)
    new_messages: int = 0

    def data(self) -> Json:
        """Return what the model reads. Sessions and projects are numbered, never named."""
        sessions: dict[str, int] = {}
        projects = {one.project: 0 for _, one in self.messages}
        projects = {project: number for number, project in enumerate(projects, start=1)}
        messages = [
            {
                "n": n,
                **({"project": projects[one.project]} if len(projects) > 1 else {}),
                "session": sessions.setdefault(one.prompt.origin.session, len(sessions) + 1),
                "text": one.text,
            }
            for n, one in self.messages
        ]
        return {"lessons": self.lessons, "messages": messages, "failures": self.failures}


def next_batch(db: sqlite3.Connection, material: Material, room: int) -> Batch:
    """Return the next unread items that fit in `room` tokens. It is empty once all are read."""
    batch, left = Batch(), int(room * (1 - LESSONS_SHARE))
    copies: Counter[tuple[str, str]] = Counter()
    gone, projects = [], dict[str, None]()
    for item in material.unread():
        if item.tokens > left and batch.numbers:
            break
        if message := material.message(item):
            copies[words := (message.project, squeezed(message.text))] += 1
            if copies[words] <= COPIES:
                batch.messages.append((item.n, message))
                left -= item.tokens
            batch.new_messages += 1
        elif failure := material.failure(item):
            seen, sessions = failure
            shown = {"command": seen.command, "error": seen.symptom, "sessions": sessions}
            batch.failures.append({"n": item.n, **shown})
            left -= item.tokens
        else:
            gone += [] if item.path in material.typed.unreadable else [item.n]
            continue
        batch.numbers.append(item.n)
        projects[message.project if message else item.project] = None
    queries.remove(db, gone)
    _add_earlier(db, material, batch, min(left, EARLIER_TOKENS))
    if batch.numbers:
        batch.lessons = _lessons(db, material, batch, list(projects), int(room * LESSONS_SHARE))
    return batch


def _add_earlier(db: sqlite3.Connection, material: Material, batch: Batch, room: int) -> None:
    """Fill spare room with messages read before, since a habit shows only across sessions."""
    projects = list(dict.fromkeys(one.project for _, one in batch.messages))
    for project in projects:
        left = room // len(projects)
        earlier = queries.last_read(db, project, left // FRAME_TOKENS)
        for item in filter(material.covers, earlier):
            if item.tokens <= left and (message := material.message(item)):
                batch.messages.append((item.n, message))
                left -= item.tokens
    batch.messages.sort(key=lambda one: (projects.index(one[1].project), one[1].prompt.at))


def _lessons(
    db: sqlite3.Connection, material: Material, batch: Batch, projects: Sequence[str], room: int
) -> list[Json]:
    """Return the stated lessons of these projects that share most words with the messages."""
    said = {word for _, one in batch.messages for word in stance.of(one.text).words}
    known = [
        (stance.of(lesson.text.en).words, lesson)
        for one in lessons.summaries(db)
        if one.is_said and one.kind is not Kind.USER_CORRECTION and one.id not in material.stopped
        if one.scope is not Scope.PROJECT or not set(projects).isdisjoint(one.projects)
        if (lesson := lessons.get(db, one.id)) and _is_worth_showing(db, lesson)
    ]
    known.sort(key=lambda one: (-len(one[0] & said) / (len(one[0]) or 1), one[1].id))
    shown = []
    for _, lesson in known:
        text = material.typed.redact(lesson.text.en)
        if (cost := tokens(text) + 2 * FRAME_TOKENS) <= room and material.typed.may_show(text):
            state = _STATES.get(lesson.status, "withdrawn")
            shown.append({"id": lesson.id, "text": text, **({"state": state} if state else {})})
            room -= cost
    return shown


def _is_worth_showing(db: sqlite3.Connection, lesson: Lesson) -> bool:
    """Of those that wait, only a checked note is. The rest are raw words, or may be hostile."""
    if lesson.status is not Status.CANDIDATE:
        return lesson.status is not Status.HELD
    seen = stated_rules.sightings(evidence.of_lesson(db, lesson.id, stated_rules.MAX_FINDINGS))
    return any(said.verdict is Verdict.LASTING and said.text == lesson.text.en for _, said in seen)
