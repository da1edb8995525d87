"""Finding everything in a store that holds a lesson's words."""

import json
import re
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

import msgspec

from twiceshy.core.lessons import Finding, Lesson
from twiceshy.store import evidence, journal, lessons

LEAST_BYTES = 8  # a shorter text is found in too much that has nothing to do with it


class Phrases:
    """Texts to search for as whole words, ignoring case and spacing."""

    def __init__(self, texts: Iterable[str]) -> None:
        self.texts = frozenset(filter(None, map(_folded, texts)))

    def held_by(self, texts: Iterable[str]) -> set[str]:
        whole = "\n".join(map(_folded, texts))
        return {one for one in self.texts if one in whole and re.search(_as_words(one), whole)}

    def are_in(self, *texts: str) -> bool:
        return bool(self.held_by(texts))


@dataclass(frozen=True)
class Traces:
    ids: frozenset[str]  # also those of the lessons that were merged into them
    events: frozenset[tuple[str, str]]  # each a host, and its id for a call or a message
    phrases: Phrases  # only those that no remaining lesson holds


def of_lessons(db: sqlite3.Connection, ids: Collection[str], typed: str = "") -> Traces:
    """Collect the ids, events and phrases that must be erased to forget these lessons.

    `typed` is what the user asked to have forgotten, if that was text.
    """
    aliases = db.execute(
        "SELECT alias FROM lesson_aliases WHERE lesson IN (SELECT value FROM json_each(?))",
        (json.dumps(list(ids)),),
    )
    every = frozenset([*ids, *(row[0] for row in aliases)])
    findings = [finding for id in ids for finding in evidence.of_lesson(db, id)]
    events = {(one.host, one.call_id) for one in findings}
    events |= {(one.host, one.fix.call_id) for one in findings if one.fix}
    texts = [text for id in every for text in _texts(db, id, _wordings(db, id))]
    own = Phrases([typed, *(text for text in texts if len(text.encode()) >= LEAST_BYTES)])
    staying = (one for one in lessons.every(db) if one.id not in every)
    shared = {text for one in staying for text in own.held_by(texts_of(db, one))}
    return Traces(every, frozenset(events), Phrases(own.texts - shared))


def holding(db: sqlite3.Connection, phrases: Phrases) -> list[Lesson]:
    """Return the lessons that have one of the phrases in their text or their evidence."""
    found = lessons.every(db) if phrases.texts else ()
    return [one for one in found if phrases.are_in(*texts_of(db, one))]


def said(db: sqlite3.Connection, found: Collection[Lesson], typed: str = "") -> Phrases:
    """The typed words, and all that an agent was ever told of these lessons."""
    texts = [text for lesson in found for text in (lesson.text.en, lesson.text.zh)]
    earlier = (text for lesson in found for text in earlier_texts(db, lesson.id))
    return Phrases([typed, *texts, *(one for one in earlier if len(one.encode()) >= LEAST_BYTES)])


def earlier_texts(db: sqlite3.Connection, id: str) -> Iterator[str]:
    for entry in journal.entries(db, id):
        if entry.is_of_lesson:
            yield from strings([(entry.detail[s] or {}).get("text") for s in ("before", "after")])


def texts_of(db: sqlite3.Connection, lesson: Lesson) -> list[str]:
    return _texts(db, lesson.id, _of_lesson(lesson))


def strings(value: object) -> Iterator[str]:
    """Every text among the values of some JSON."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from strings(part)


def _texts(db: sqlite3.Connection, id: str, own: Iterable[str]) -> list[str]:
    return [*own, *(text for one in evidence.of_lesson(db, id) for text in _of_finding(one))]


def _wordings(db: sqlite3.Connection, id: str) -> Iterator[str]:
    """Yield a lesson's present texts, and all its earlier ones."""
    if lesson := lessons.get(db, id):
        yield from _of_lesson(lesson)
    yield from earlier_texts(db, id)


def _of_lesson(lesson: Lesson) -> Iterator[str]:
    return strings(msgspec.to_builtins([lesson.text, lesson.symptom, lesson.cause, lesson.fix]))


def _of_finding(finding: Finding) -> Iterator[str]:
    yield from (finding.command, finding.symptom)
    if said := finding.said:
        yield from (said.text, said.quote, said.wording, finding.cause.en)
    if finding.fix:
        yield finding.fix.command


def _folded(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".!。！")


def _as_words(phrase: str) -> str:
    before, after = (end.isascii() and end.isalnum() for end in (phrase[0], phrase[-1]))
    return "(?<![a-z0-9])" * before + re.escape(phrase) + "(?![a-z0-9])" * after
