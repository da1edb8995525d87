"""`maintain`: upkeep because the user asked."""

from twiceshy.engine import background
from twiceshy.engine.home import Home
from twiceshy.engine.maintenance import upkeep
from twiceshy.engine.publish import publish
from twiceshy.engine.reports.views import Json
from twiceshy.store import journal, proposals


def maintain(home: Home, now: float, *, dry_run: bool = False) -> Json:
    """Of several at once, each waits its turn, and the later ones find nothing to do."""
    home.load_config()  # a broken one is one error, not one for each step
    if dry_run or not home.store_file.exists():
        with home.rehearsal() as db:
            return upkeep.run(home, db, now, dry_run=True) | {"dry_run": dry_run}
    with background.turn(home), home.store() as db:
        report = upkeep.run(home, db, now)
        start, known = journal.last_id(db), {proposal.id for proposal in proposals.every(db)}
        report["warnings"] = upkeep.sync(home, db)
        report["read"] = sorted({e.target for e in journal.since(db, start) if e.is_of_lesson})
        report["proposed"] += [one.id for one in proposals.every(db) if one.id not in known]
        publish(home, db)
        return report
