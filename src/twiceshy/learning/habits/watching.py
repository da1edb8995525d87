"""Going through stored calls for what they show of each lesson."""

import re
import sqlite3
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import islice, product
from math import inf
from typing import Any

import msgspec

from twiceshy.core.events import Dialect, Outcome
from twiceshy.core.lessons import Finding, Status
from twiceshy.detect import shell
from twiceshy.learning.failures import LONGEST_WAIT
from twiceshy.learning.habits import habit as habits
from twiceshy.learning.habits.habit import Habit
from twiceshy.memory.composing import MAX_FINDINGS
from twiceshy.store import calls, evidence, lessons, trials
from twiceshy.store.calls import Call
from twiceshy.store.database import get_meta, set_meta
from twiceshy.store.trials import Sign, Trial

# Starts a job in another process, and returns what waits for its result.
Spread = Callable[[Callable[[], list[Any]]], Callable[[], list[Any]]]
_Evidence = Callable[[str, str], list[Finding]]  # by host and call

_PART, _MOST_PARTS = 3_000, 6  # calls in one job, and jobs under way
_PLACE = "watched call"
_FEW_CALLS = 1_000  # for so few, only the habits that share a word with them are read
_RAN = (Outcome.OK, Outcome.FAILED, Outcome.BLOCKED)
# Some hosts keep one shell for a whole session, where these outlast their command.
_PREPARES = re.compile(
    r"(?:^|[;&(\n]) *(?:export|source|\.|alias|eval|nvm|\w+ activate|\$env:\w+)[ =]"
)
_decode = msgspec.msgpack.Decoder(Habit).decode


class _Watchlist:
    """Habits, found by the words of a command."""

    def __init__(self, watched: Iterable[tuple[str, Habit]]) -> None:
        self.of_any_command: list[tuple[str, Habit]] = []
        self._by_word: dict[str, list[tuple[set[str], str, Habit]]] = defaultdict(list)
        for lesson, habit in watched:
            if habit.is_about_any_command:
                self.of_any_command.append((lesson, habit))
            for words in habit.word_lists():
                self._by_word[words[0]].append((set(words), lesson, habit))

    def touched_by(self, call: Call) -> dict[str, Habit]:
        words = habits.words_in(call.command) if self._by_word else set()
        return {
            lesson: habit
            for word in words & self._by_word.keys()
            for needed, lesson, habit in self._by_word[word]
            if needed <= words and habit.covers(call)
        }


def catch_up(db: sqlite3.Connection, spread: Spread | None = None) -> None:
    """New calls are held against every habit, and new habits against the calls before them."""
    place, newest = int(get_meta(db, _PLACE) or 0), calls.newest(db)
    fresh = [(id, habit) for id in trials.unscored(db) if (habit := _renew(db, id))]
    if fresh and place:
        since = min(habit.since for _, habit in fresh)
        projects = {project for _, habit in fresh for project in habit.projects}
        watchlist = _Watchlist(fresh)
        _watch(db, calls.since(db, since, projects, up_to=place), lambda _: watchlist)

    words = None
    if newest - place <= _FEW_CALLS:
        words = {word for call in calls.after(db, place) for word in habits.words_in(call.command)}

    @cache
    def of_project(project: str) -> _Watchlist:
        return _decoded(trials.habits_in(db, project, words))

    if newest > place:
        new = calls.after(db, place)
        _watch(db, _spread(db, new, spread) if spread else new, of_project)
        set_meta(db, _PLACE, str(newest))


def _renew(db: sqlite3.Connection, id: str) -> Habit | None:
    """The lesson's habit, if it is not the one that its trials were drawn by."""
    lesson, habit = lessons.get(db, id), None
    if lesson is None or lesson.id != id or lesson.is_said:
        return None
    if lesson.status in (Status.ACTIVE, Status.RETIRED):
        habit = habits.of(lesson, evidence.of_lesson(db, id, MAX_FINDINGS))
    encoded = msgspec.msgpack.encode(habit) if habit else b""
    if encoded == trials.habit_of(db, id):
        return None
    keys = product(habit.projects, habit.first_words()) if habit else ()
    trials.replace_habit(db, id, encoded, keys, shows_fix=bool(habit and habit.right))
    return habit


def _watch(
    db: sqlite3.Connection, some: Iterable[Call], watchlist_of: Callable[[str], _Watchlist]
) -> None:
    _keep(db, _trials(some, watchlist_of, partial(evidence.of_call, db)))


def _spread(db: sqlite3.Connection, some: Iterator[Call], spread: Spread) -> Iterator[Call]:
    """Other processes see to the calls that worked. Yields the rest, which need the store."""
    busy: deque[Callable[[], list[tuple[Trial, Call]]]] = deque()
    while part := list(islice(some, _PART)):
        projects = {call.project for call in part}
        known = {project: list(trials.habits_in(db, project, None)) for project in projects}
        worked = [tuple(call) for call in part if not call.verdict]  # quicker to send than a Call
        busy.append(spread(partial(_without_store, known, worked)))
        yield from (call for call in part if call.verdict)
        if len(busy) > _MOST_PARTS:
            _keep(db, busy.popleft()())
    for result in busy:
        _keep(db, result())


def _without_store(
    known: dict[str, list[tuple[str, bytes]]], rows: list[tuple[Any, ...]]
) -> list[tuple[Trial, Call]]:
    watchlists = {project: _decoded(stored) for project, stored in known.items()}
    return list(_trials(map(Call._make, rows), watchlists.__getitem__, lambda *_: []))


def _decoded(stored: Iterable[tuple[str, bytes]]) -> _Watchlist:
    return _Watchlist((id, _decode(habit)) for id, habit in stored)


def _keep(db: sqlite3.Connection, found: Iterable[tuple[Trial, Call]]) -> None:
    counted = (
        trial
        for trial, call in found
        if trial.sign is not Sign.NEEDLESS or not _was_prepared(db, call)
    )
    trials.add(db, counted)


def _trials(
    some: Iterable[Call], watchlist_of: Callable[[str], _Watchlist], evidence_of: _Evidence
) -> Iterator[tuple[Trial, Call]]:
    tried: dict[tuple[str, str], float] = {}  # when each session first had each opportunity
    for call in some:
        if call.outcome not in _RAN:
            continue
        for lesson, sign in _signs(call, watchlist_of(call.project), tried, evidence_of):
            if sign is Sign.TRIED:
                if tried.get((lesson, call.session), inf) <= call.at:
                    continue
                tried[lesson, call.session] = call.at
            call_id = call.id if sign is Sign.FAILED else ""
            yield Trial(lesson, call.session, sign, call_id, call.at), call


def _signs(
    call: Call, watchlist: _Watchlist, tried: dict[tuple[str, str], float], evidence_of: _Evidence
) -> Iterator[tuple[str, Sign]]:
    for lesson, habit in watchlist.of_any_command:
        if habit.covers(call):
            yield lesson, Sign.TRIED
    open_questions = [
        (lesson, habit)
        for lesson, habit in watchlist.touched_by(call).items()
        if tried.get((lesson, call.session), call.at) >= call.at or habit.may_be_judged_by(call)
    ]
    if open_questions:
        steps = shell.steps(call.command, call.folder, Dialect(call.dialect))
        seen = evidence_of(call.host, call.id) if call.verdict else []
        for lesson, habit in open_questions:
            yield from ((lesson, sign) for sign in habits.signs(habit, call, steps, seen))


def _was_prepared(db: sqlite3.Connection, call: Call) -> bool:
    return any(map(_PREPARES.search, calls.leading_up_to(db, call, LONGEST_WAIT)))
