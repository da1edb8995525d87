"""Detects when another skill's entry and one of our lessons describe the same mistake."""

import sqlite3
from collections.abc import Iterable

from twiceshy.core.lessons import Lesson, Status
from twiceshy.detect.speech import rule_meaning
from twiceshy.features.layouts.formats.base import Entry
from twiceshy.hook import signature
from twiceshy.store import lessons


class Theirs:
    def __init__(self, entries: Iterable[Entry]) -> None:
        theirs = [entry for entry in entries if not entry.id]
        self._said = {rule_meaning.text_key(entry.text) for entry in theirs}
        self._errors = [signature.fold(f"{one.symptom}\n{one.text}\n{one.cause}") for one in theirs]

    def has(self, lesson: Lesson) -> bool:
        """Return whether an entry has the lesson's words, or its error and the failing program."""
        if not self._said:
            return False
        return rule_meaning.text_key(str(lesson.text)) in self._said or any(
            trigger.program.lower() in error and signature.find(one, error)
            for trigger in lesson.recall.triggers
            for error in self._errors
            for one in trigger.signatures
        )


class Learned:
    def __init__(self, db: sqlite3.Connection, project: str) -> None:
        active = lessons.every(db, Status.ACTIVE) if project else ()
        self._failures = [one for one in active if project in one.projects and not one.is_said]

    def has(self, entry: Entry) -> bool:
        return any(map(Theirs([entry]).has, self._failures))
