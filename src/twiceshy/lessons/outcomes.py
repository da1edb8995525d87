"""What came of each lesson: whether its mistake came again, and whether its fix was used."""

import sqlite3

from msgspec.structs import replace

from twiceshy.core.claims import AlwaysFails, Remedy
from twiceshy.core.language import Wording
from twiceshy.core.lessons import Lesson, Outcomes, Rate
from twiceshy.lessons import named_files
from twiceshy.store import lessons, trials
from twiceshy.store.trials import Sign

LEAST_OPPORTUNITIES = 5  # with fewer since it was first given, it is too early to tell
_RECORD = Wording("its record changed", "它的使用记录有了变化")


def score(db: sqlite3.Connection) -> None:
    """Bring the record of each changed lesson up to date. Call it once failures are judged."""
    for id in trials.unscored(db):
        if (lesson := lessons.get(db, id)) and lesson.is_said:
            scored = replace(
                lesson, outcomes=of_lesson(db, lesson), files=named_files.seen(db, lesson)
            )
            lessons.save(db, scored, "score", _RECORD)
        trials.mark_scored(db, id)


def of_lesson(db: sqlite3.Connection, lesson: Lesson) -> Outcomes:
    """The lesson's record, from its deliveries, its evidence and its trials."""
    id = lesson.id
    shown, first_given, last_matched = trials.shown(db, id)
    recurred = trials.recurred(db, id, is_said=lesson.is_said) if shown else 0
    if lesson.claim is None:  # no command shows whether it was followed, or could have been
        return Outcomes(shown=shown, recurred=recurred, last_used=last_matched)
    before, after = trials.rates(db, id, first_given)
    return Outcomes(
        shown=shown,
        helped=trials.helped(db, id),
        recurred=recurred,
        failed=len(trials.times(db, id, Sign.FAILED)),
        last_used=max(last_matched, trials.last_followed(db, id)),
        before=before,
        after=after,
        fix_is_visible=not isinstance(lesson.claim, AlwaysFails | Remedy),
    )


def is_too_early(after: Rate) -> bool:
    return after.opportunities < LEAST_OPPORTUNITIES
