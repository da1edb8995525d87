"""Suspending the rules that a person takes back in plain words, with no model."""

import contextlib
import sqlite3
import time
from collections.abc import Sequence

from twiceshy.core.events import Event, Prompt
from twiceshy.core.lessons import Lesson, Scope
from twiceshy.detect.speech import retractions, rule_meaning, stance
from twiceshy.detect.speech.retractions import Retraction
from twiceshy.detect.speech.rival_tools import RIVALS
from twiceshy.lessons import brief, conflicts, scopes
from twiceshy.lessons.related import Why
from twiceshy.store import evidence, journal, lessons, proposals, terms

MOST_NAMED = 3  # a topic that more rules share names none of them
RECENT_SECONDS = 86_400
USER = "user"  # as the journal has it


def retract(
    db: sqlite3.Connection, prompt: Prompt, earlier: Sequence[Prompt], project: str
) -> None:
    """Suspend what this message takes back. `earlier` are the session's messages before it."""
    if not (said := retractions.read(prompt.text)):
        return

    def held(found: list[Lesson]) -> list[Lesson]:
        own = filter(brief.is_the_users, found)
        return [one for one in own if conflicts.held_before(one, project, prompt.at)]

    just_stated = held(_stated_in(db, earlier[-1])) if earlier else []
    if said.topic:
        named = held(_about(db, said.topic))
        is_sure = len(named) <= MOST_NAMED and not _is_about_a_remark(db, said, earlier)
    elif not said.instead:
        named, is_sure = just_stated, True
    elif named := [one for one in just_stated if _touches(said.instead, one)]:
        is_sure = True
    else:
        named = held(_opposed_to(db, said.instead)) if retractions.goes_back(said.instead) else []
        is_sure = len(named) == 1
    with _as_the_users(prompt):
        for lesson in named:
            if is_sure:
                take_back(db, lesson, prompt, project, restoring=lesson in just_stated)
            elif conflicts.is_in_force(lesson):
                proposals.add(db, conflicts.WITHDRAW, lesson.id, why=Why.UNCHECKED)


def take_back(
    db: sqlite3.Connection, lesson: Lesson, said: Event, project: str, *, restoring: bool = False
) -> None:
    """Suspend a lesson on the word of a message. Other projects that stated it keep it."""
    lesson = lessons.get(db, lesson.id) or lesson
    with _as_the_users(said):
        if lesson.scope is Scope.PROJECT and set(scopes.held_in(lesson)) - {project}:
            conflicts.withdraw_from(db, lesson, project)
        else:
            conflicts.withdraw(db, lesson, said.at, restoring=restoring)


def _as_the_users(said: Event) -> contextlib.AbstractContextManager[None]:
    """One step to undo. It is the user's last command only if they typed it lately."""
    if said.at < time.time() - RECENT_SECONDS:
        return journal.operation(journal.ITSELF)
    return journal.operation(USER, f"{journal.IN_CHAT}{said.at} {said.id}")


def _stated_in(db: sqlite3.Connection, prompt: Prompt) -> list[Lesson]:
    found = evidence.of_call(db, prompt.origin.host, prompt.id)
    ids = dict.fromkeys(evidence.lesson_of(db, one) or "" for one in found)
    return list(filter(None, (lessons.get(db, id) for id in ids)))


def _nearby(db: sqlite3.Connection, text: str) -> list[Lesson]:
    words = rule_meaning.words_of(rule_meaning.idea_of(text))
    rivals = {rival for word in words for rival in RIVALS.get(word, ())}
    folders = {f"{word}/" for word in words}  # people leave the slash out
    found = terms.neighbours(db, words | rivals | folders)
    return list(filter(None, (lessons.get(db, id) for id in found)))


def _about(db: sqlite3.Connection, topic: str) -> list[Lesson]:
    wanted = stance.of(topic).words
    return [one for one in _nearby(db, topic) if wanted and wanted <= stance.of(one.text.en).words]


def _opposed_to(db: sqlite3.Connection, choice: str) -> list[Lesson]:
    wanted = stance.of(choice)
    return [
        one for one in _nearby(db, choice) if stance.contradicts(wanted, stance.of(one.text.en))
    ]


def _touches(text: str, lesson: Lesson) -> bool:
    words = stance.of(text).words
    rivals = {rival for word in words for rival in RIVALS.get(word, ())}
    return not stance.of(lesson.text.en).words.isdisjoint(words | rivals)


def _is_about_a_remark(db: sqlite3.Connection, said: Retraction, earlier: Sequence[Prompt]) -> bool:
    """Return whether the session's last word on the topic was something other than a rule."""
    wanted = stance.of(said.topic).words
    last = next(
        (one for one in earlier[::-1][:20] if wanted <= stance.of(one.text[:2000]).words), None
    )
    return last is not None and not any(map(conflicts.is_in_force, _stated_in(db, last)))
