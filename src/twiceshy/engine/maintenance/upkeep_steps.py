"""The steps of upkeep, in order. A feature adds its own through its `upkeep` field."""

import sqlite3

from twiceshy.engine import faults, feature
from twiceshy.engine.feature import Step
from twiceshy.engine.home import Home
from twiceshy.engine.maintenance import archive, backups
from twiceshy.engine.publish import publish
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


def _cool(_home: Home, db: sqlite3.Connection, now: float) -> None:
    with transaction(db):
        tiers.cool(db, now)


def _cap(home: Home, db: sqlite3.Connection, now: float) -> None:
    with transaction(db):
        tiers.cap(db, home.load_config().config, now)


_OWN = (
    Step("tiers", _cool),
    Step("cap", _cap),
    Step("archive", archive.upkeep),
    Step("deletion", archive.propose_deletion),
    Step("index", lambda home, db, _: publish(home, db), rehearses=False),
    Step("backups", lambda home, db, _: backups.upkeep(home, db), rehearses=False),
)


def every() -> list[Step]:
    """Return the engine's steps, each after those of the features that asked to come before it."""
    theirs = [one.upkeep for one in feature.every() if one.upkeep]
    steps = []
    for own in _OWN:
        steps += [*(before[own.name] for before in theirs if own.name in before), own]
    return steps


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
