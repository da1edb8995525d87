"""Exchanging lessons with the team repository."""

import sqlite3
from dataclasses import dataclass
from pathlib import Path

from twiceshy.core.language import Wording
from twiceshy.core.lessons import Status
from twiceshy.engine.actor import USER, actor
from twiceshy.engine.autonomy import Risk
from twiceshy.engine.home import Home
from twiceshy.engine.operation import Operation, Plan
from twiceshy.engine.publish import publish
from twiceshy.engine.reports.views import Json
from twiceshy.features.team import file_offers, intake, locations, shared_skills
from twiceshy.store import journal, lessons

_SENT = Wording("you ran `twiceshy team sync`", "你运行了 `twiceshy team sync`")


def outbox_view(home: Home) -> Json:
    found = locations.repository(home, home.load_config().config)
    unsent = [file.relative_to(found.outbox).as_posix() for file in found.unsent()] if found else []
    return {"repository": found and found.address, "unsent": unsent, "may_send": actor() == USER}


@dataclass
class Sync(Operation[Json]):
    """Send what is unsent, and take in what the team repository or `git pull` has brought."""

    here: Path
    risk, publishes_itself = Risk.ROUTINE, True  # an agent only fetches

    def plan(self, home: Home, db: sqlite3.Connection) -> Plan[Json]:
        return Plan(view := outbox_view(home), basis=view)

    def apply(self, home: Home, db: sqlite3.Connection, work: Json) -> Json:
        found, sent = locations.repository(home, home.load_config().config), []
        start = journal.last_id(db)
        if found:
            with home.lock("team"):
                named = {found.outbox / name for name in work["unsent"] if work["may_send"]}
                sending = [file for file in found.unsent() if file in named]
                inspector = file_offers.Inspector(home, self.here)
                for file in sending:  # the user's patterns may have grown since it was shared
                    if why := inspector.why_not(file.read_text("utf-8", "replace")):
                        raise file_offers.refusal(f"{why} ({file})")
                found.sync(sending)
                sent = [file.relative_to(found.outbox).as_posix() for file in sending]
            if sent:  # so that `undo` does not claim to take a sent file back
                journal.record(db, USER, "send", found.address, {}, reason=_SENT)
        publish(home, db)
        new = shared_skills.receive(home, db, found.copy) if found else []
        ids = journal.targets_since(db, start).get(intake.HOST, [])
        changed = list(filter(None, (lessons.get(db, id) for id in ids)))
        retired = [one.id for one in changed if one.status is Status.RETIRED]
        received = [one.id for one in changed if one.id not in retired]
        return {
            **outbox_view(home),
            "sent": sent,
            "received": received,
            "retired": retired,
            "skills": new,
        }
