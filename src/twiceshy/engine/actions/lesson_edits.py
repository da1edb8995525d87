"""An agent's proposals to reword a lesson, or to mark it as resolved."""

import sqlite3
from functools import partial

from twiceshy.core.language import Wording
from twiceshy.engine.actions.base import Action, Shown
from twiceshy.engine.decisions import amendments
from twiceshy.engine.home import Home
from twiceshy.engine.reports import browse, changes, views
from twiceshy.features.team import shared_lessons
from twiceshy.features.team.file_offers import Offer
from twiceshy.store.database import transaction
from twiceshy.store.proposals import Proposal


def _change(home: Home, db: sqlite3.Connection, proposal: Proposal) -> None:
    lesson = browse.named(db, proposal.lesson or "")
    if proposal.action == "edit":
        amendments.reword(db, lesson, proposal.detail["text"], home.load_config().config)
    else:
        amendments.close(db, lesson)


def _show(home: Home, db: sqlite3.Connection, proposal: Proposal) -> Shown:
    lesson = browse.named(db, proposal.lesson or "")
    readable = (views.text_of(lesson), proposal.detail.get("text", ""))
    change = partial(_change, home, db, proposal)
    shown = changes.foreseen_with_files(home, db, lesson, change, readable)
    return Shown(*shared_lessons.told(_retirements(home, db, proposal), *shown))


def _retirements(home: Home, db: sqlite3.Connection, proposal: Proposal) -> list[Offer]:
    lesson = browse.named(db, proposal.lesson or "")
    return (
        shared_lessons.retirements(home, db, lesson, None) if proposal.action == "resolve" else []
    )


def _accept(home: Home, db: sqlite3.Connection, proposal: Proposal) -> None:
    with transaction(db):
        _change(home, db, proposal)
    shared_lessons.retire(db, _retirements(home, db, proposal))


EDIT = Action(Wording("reword this", "改写这条经验"), _show, _accept)
RESOLVE = Action(Wording("mark this as resolved", "把这条经验标记为已解决"), _show, _accept)
