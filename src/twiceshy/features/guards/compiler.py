"""From a lesson to its guard, and from guards to the entries that `hook.guard` reads."""

import hashlib
import re
import sqlite3
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import product
from typing import Any

from msgspec.structs import astuple

from twiceshy.core.language import tr
from twiceshy.core.lessons import Check, Guard, Lesson, Status
from twiceshy.core.text import tokens
from twiceshy.features.guards import failures, rules
from twiceshy.features.guards.rules import Refusal
from twiceshy.hook import guard_sieve, split
from twiceshy.hook.guard import MARK
from twiceshy.hook.places import ANY
from twiceshy.lessons import compose, scopes
from twiceshy.store import calls, evidence


def compiled(db: sqlite3.Connection, lesson: Lesson) -> Guard:
    """Raises `Refusal` unless the check does just what the lesson says."""
    if lesson.is_said:
        was_run = cache(partial(_was_run, db))
        checks = rules.compiled(lesson.text.en, was_run, lesson.domain)
    else:
        findings = evidence.of_lesson(db, lesson.id, compose.MAX_FINDINGS)
        checks = failures.compiled(lesson, findings)
    return Guard(checks, _basis(lesson))


def _was_run(db: sqlite3.Connection, program: str) -> bool:
    return any(program in split.programs(line) for line in calls.worked_with(db, program))


def _basis(lesson: Lesson) -> str:
    return hashlib.sha256(lesson.text.en.encode(errors="replace")).hexdigest()[:12]


def is_on(db: sqlite3.Connection, lesson: Lesson) -> bool:
    """The user's yes was to these checks, so a lesson that now says otherwise has no guard."""
    if not lesson.guard or lesson.status is not Status.ACTIVE:
        return False
    if lesson.guard.basis == _basis(lesson):
        return True
    try:
        return set(lesson.guard.checks) <= set(compiled(db, lesson).checks)
    except Refusal:
        return False


def entries(db: sqlite3.Connection, lessons: Iterable[Lesson]) -> dict[str, Any]:
    return entries_of([(one, one.guard) for one in lessons if one.guard and is_on(db, one)])


def entries_of(guarded: list[tuple[Lesson, Guard]]) -> dict[str, Any]:
    needed = (words for _, guard in guarded for one in guard.checks for words in _needed(one))
    return {
        "guards": [_entry(lesson, guard) for lesson, guard in guarded],
        "guard words": list(dict.fromkeys(needed)),
    }


def _entry(lesson: Lesson, guard: Guard) -> tuple[object, ...]:
    reason = f"{MARK}{lesson.id}] " + tr(
        f"Nothing in this call ran, because it goes against this lesson: {lesson.text}\n"
        "Follow the lesson, and do not work around the guard. If it does not fit here, tell the "
        f"user, who can run `twiceshy guard --off {lesson.id}`.",
        f"这次调用没有执行任何内容，因为它违反了这条经验：{lesson.text}\n"
        "请照经验去做，不要绕过守卫。如果它不适用于当前情况，请告诉用户，"
        f"由用户运行 `twiceshy guard --off {lesson.id}`。",
    )
    where = (scopes.held_in(lesson), scopes.barred(lesson), lesson.recall.host or ANY)
    return (lesson.id, *where, reason, tokens(reason), tuple(map(astuple, guard.checks)))


def _needed(check: Check) -> Iterator[tuple[bytes, ...]]:
    """Sets of words. A call that the check stops holds every word of one of them."""
    # A word that touches a wildcard may be only a part of one.
    names = [re.sub(r"[^\W_]*\*+[^\W_]*", " ", name) for name in check.path.split("/")]
    for words in [names] if check.path else product(check.programs, *check.verbs):
        plain = " ".join(word for word in words if word.isascii())
        yield tuple(guard_sieve.words(plain.encode()))
