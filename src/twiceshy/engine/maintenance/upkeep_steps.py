"""What upkeep does, in order. A new step is one line of `STEPS`."""

import sqlite3
from collections.abc import Callable
from typing import NamedTuple

from twiceshy.engine import faults
from twiceshy.engine.home import Home
from twiceshy.engine.maintenance import archive, backups
from twiceshy.engine.publish import publish
from twiceshy.features.guards import switches
from twiceshy.features.promotion import promoter
from twiceshy.features.sessions import job_files
from twiceshy.lessons import due, tiers
from twiceshy.store import copies
from twiceshy.store.database import may_be_damage, transaction

# The report's name for each of the journal's actions.
COUNTED = {
    tiers.COOL: "cooled",
    tiers.WAKE: "woken",
    due.PROMOTE: "promoted",
    tiers.FOLD: "merged",
    tiers.DEMOTE: "demoted",
    archive.ARCHIVE: "archived",
}


class Step(NamedTuple):
    name: str
    run: Callable[[Home, sqlite3.Connection, float], object]
    rehearses: bool = True  # given a copy of the store, it touches no file


def _cool(_home: Home, db: sqlite3.Connection, now: float) -> None:
    with transaction(db):
        tiers.cool(db, now)


def _cap(home: Home, db: sqlite3.Connection, now: float) -> None:
    with transaction(db):
        tiers.cap(db, home.load_config().config, now)


def _skills(home: Home, db: sqlite3.Connection, now: float) -> None:
    from twiceshy.features.skills import retirement, upkeep

    retirement.run(db, home.load_config().config, now)
    upkeep.run(home, db)


def _requests(home: Home, db: sqlite3.Connection, _now: float) -> None:
    from twiceshy.features.skills import upkeep

    upkeep.answer_requests(home, db)


def _runs(home: Home, db: sqlite3.Connection, _now: float) -> None:
    from twiceshy.features.skills import retro

    retro.of_new_runs(home, db)


def _own_skill(home: Home, db: sqlite3.Connection, _now: float) -> None:
    from twiceshy.features.skills import retro

    retro.of_own_skill(home, db)


RUNS = Step("skills' runs", _runs, rehearses=False)
OWN_SKILL = Step("own skill", _own_skill, rehearses=False)
SKILLS = Step("skills", _skills, rehearses=False)
REQUESTS = Step("requested skills", _requests, rehearses=False)
STEPS = (
    Step("tiers", _cool),
    Step("promotion", lambda home, db, _: promoter.upkeep(home, db)),
    Step("cap", _cap),  # after promotion, which makes lessons hot
    Step("guards", lambda home, db, _: switches.upkeep(home, db)),
    SKILLS,
    Step("archive", archive.upkeep),
    Step("deletion", archive.propose_deletion),
    Step("index", lambda home, db, _: publish(home, db), rehearses=False),
    Step("jobs", lambda home, _, now: job_files.expire(home, now), rehearses=False),
    Step("backups", lambda home, db, _: backups.upkeep(home, db), rehearses=False),
)


def attempt(
    step: Step, home: Home, db: sqlite3.Connection, now: float, *, dry_run: bool
) -> str | None:
    try:
        step.run(home, db, now)
    except Exception as error:  # the other steps do not depend on it
        if isinstance(error, sqlite3.Error) and may_be_damage(error):
            raise  # for the store to be restored
        db.rollback()
        if may_be_damage(error):
            copies.check(db)  # real damage must reach whoever restores the store
        if not dry_run:
            faults.record(home, error)
        return faults.summary(error)
    return None
