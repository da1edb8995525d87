"""Deciding which lesson a finding is evidence of. Seeing a mistake again adds no lesson."""

import base64
import hashlib
import sqlite3
from itertools import count

from twiceshy.core.lessons import Decision, Finding, Lesson, Status
from twiceshy.memory import composing
from twiceshy.store import evidence, history, lessons

ID_LENGTH = 6


class Filer:
    """Files findings, and rewrites the lessons they touched once asked to."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._touched: dict[str, None] = {}

    def is_known(self, finding: Finding) -> bool:
        return evidence.lesson_of_mistake(self._db, finding.mistake, finding.project) is not None

    def file(self, finding: Finding) -> None:
        db, change = self._db, _change(finding)
        before = evidence.take(db, finding)
        here = evidence.lesson_of_mistake(db, finding.mistake, finding.project)
        lesson = here
        if not here or not (evidence.has_any(db, here, changed=True) or self._is_decided(here)):
            lesson = self._elsewhere(finding, change) or here
        emptied = before if before and not evidence.has_any(db, before) else None
        lesson = lesson or emptied or new_id(db, finding)
        if emptied and self._is_decided(emptied):
            lesson = emptied
        for other in {here, emptied} - {None, lesson}:
            self._merge(str(other), lesson)
        evidence.put(db, finding, lesson, change)
        self._touched |= dict.fromkeys(filter(None, (lesson, None if emptied else before)))

    def _elsewhere(self, finding: Finding, change: str) -> str | None:
        """A lesson with the same fix for another error here, or for this one in another project."""
        fix = finding.fix
        cures_many = fix and fix.cures_many and fix.proven
        if cures_many and (lesson := evidence.lesson_of_change(self._db, change, finding.project)):
            return lesson
        if finding.certain and finding.general:
            return evidence.lesson_anywhere(self._db, finding.mistake, None)
        if fix and fix.portable:
            return evidence.lesson_anywhere(self._db, finding.mistake, change)
        return None

    def _is_decided(self, id: str) -> bool:
        lesson = lessons.get(self._db, id)
        return lesson is not None and lesson.decision is not Decision.NONE

    def _merge(self, source: str, target: str) -> None:
        evidence.move(self._db, source, target)
        lessons.remove(self._db, source, merged_into=target)
        self._touched.pop(source, None)

    def rewrite(self) -> list[Lesson]:
        """Bring the touched lessons up to date. Returns those that just became active or held."""
        fresh = []
        for id in self._touched:
            if not evidence.has_any(self._db, id):
                continue
            before = lessons.get(self._db, id)
            findings = evidence.of_lesson(self._db, id, composing.MAX_FINDINGS)
            lesson, holds = composing.compose(id, findings, evidence.totals(self._db, id), before)
            lessons.save(self._db, lesson)
            is_new = before is None or before.status is not lesson.status
            if is_new and lesson.status in (Status.ACTIVE, Status.HELD):
                fresh.append(lesson)
                history.log_safety(self._db, "held", dict.fromkeys(holds, 1))
        self._touched.clear()
        return fresh


def new_id(db: sqlite3.Connection, finding: Finding) -> str:
    """Made from the first evidence, so that learning the same history again gives the same id."""
    ids = (_id(f"{finding.host} {finding.call_id} {number}") for number in count())
    return next(id for id in ids if not evidence.has_any(db, id) and not lessons.get(db, id))


def _change(finding: Finding) -> str:
    return (finding.fix.template or "the usual remedy") if finding.fix else ""


def _id(seed: str) -> str:
    return base64.b32encode(hashlib.sha256(seed.encode()).digest())[:ID_LENGTH].decode().lower()
