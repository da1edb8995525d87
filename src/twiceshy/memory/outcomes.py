"""Summing up what came of each lesson, and retiring those that events have contradicted.

Every figure is drawn anew from what is stored, never added to, so the order of reading is lost.
"""

import sqlite3

from msgspec.structs import replace

from twiceshy.core.language import Wording
from twiceshy.core.lessons import Ending, Lesson, Outcomes, Rate, Status
from twiceshy.memory import named_files
from twiceshy.store import lessons, trials
from twiceshy.store.trials import Sign

NEEDLESS_SESSIONS = 2
FAILURES = 3
LEAST_OPPORTUNITIES = 5  # with fewer since it was first given, it is too early to tell
_REASONS = {
    Ending.NEEDLESS: Wording(
        "what it warns of worked as it is in two later sessions",
        "它提醒要避开的做法，在之后的两个会话中都直接成功了",
    ),
    Ending.FIX_FAILS: Wording(
        "its fix failed three times since it last worked",
        "它的修复办法自上次奏效以来已失败三次",
    ),
}
_RECORD = Wording("its record changed", "它的使用记录有了变化")
_BACK = Wording("what retired it no longer holds", "停用它的理由不再成立")


def score(db: sqlite3.Connection) -> list[str]:
    """Brings the changed lessons up to date. Returns those that came out of retirement."""
    reopened = []
    for id in trials.unscored(db):
        if (lesson := lessons.get(db, id)) and _score(db, lesson):
            reopened.append(lesson.id)
        trials.mark_scored(db, id)
    return reopened


def _score(db: sqlite3.Connection, before: Lesson) -> bool:
    outcomes = _outcomes(db, before)
    lesson = replace(before, outcomes=outcomes, files=named_files.seen(db, before))
    is_ours = before.status is Status.RETIRED and (
        before.decided_at < before.closed_at == before.outcomes.ended_at
    )
    if outcomes.ending and (is_ours or before.status is Status.ACTIVE):
        why = _REASONS[outcomes.ending]
        lesson = replace(lesson, status=Status.RETIRED, reason=why, closed_at=outcomes.ended_at)
        lessons.save(db, lesson, "retire", why)
    elif is_ours:
        lesson = replace(lesson, status=Status.ACTIVE, reason=Wording(), closed_at=0)
        lessons.save(db, lesson, "reopen", _BACK)
        return True
    else:
        lessons.save(db, lesson, "score", _RECORD)
    return False


def _outcomes(db: sqlite3.Connection, lesson: Lesson) -> Outcomes:
    id = lesson.id
    shown, first_given, last_matched = trials.shown(db, id)
    recurred = trials.recurred(db, id, is_said=lesson.is_said) if shown else 0
    if not trials.habit_of(db, id):  # no command shows whether it was followed, or could have been
        return Outcomes(shown=shown, recurred=recurred, last_used=last_matched)
    failures = trials.times(db, id, Sign.FAILED)
    before, after = trials.rates(db, id, first_given)
    ending, ended_at = _ending(db, lesson, failures)
    return Outcomes(
        shown=shown,
        helped=trials.helped(db, id),
        recurred=recurred,
        failed=len(failures),
        last_used=max(last_matched, trials.last_followed(db, id)),
        before=before,
        after=after,
        fix_is_visible=trials.shows_fix(db, id),
        ending=ending,
        ended_at=ended_at,
    )


def _ending(db: sqlite3.Connection, lesson: Lesson, failures: list[float]) -> tuple[Ending, float]:
    since = max(lesson.decided_at, trials.last_worked(db, lesson.id))
    if len(in_a_row := [at for at in failures if at > since]) >= FAILURES:
        return Ending.FIX_FAILS, in_a_row[FAILURES - 1]
    needless = trials.needless_since(db, lesson.id, max(lesson.decided_at, lesson.last_seen))
    if len(needless) >= NEEDLESS_SESSIONS:
        return Ending.NEEDLESS, needless[NEEDLESS_SESSIONS - 1]
    return Ending.NONE, 0


def is_too_early(after: Rate) -> bool:
    return after.opportunities < LEAST_OPPORTUNITIES
