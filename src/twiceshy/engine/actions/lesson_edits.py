"""An agent's proposals to reword a lesson, or to mark it as resolved."""

import sqlite3
from functools import partial

from twiceshy.core.language import Wording
from twiceshy.engine.actions.base import Action, Shown
from twiceshy.engine.decisions import amendments
from twiceshy.engine.feature import FollowUp
from twiceshy.engine.home import Home
from twiceshy.engine.reports import browse, changes, views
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
    return Shown(*amendments.with_follow_ups(_follow_ups(home, db, proposal), *shown))


def _follow_ups(home: Home, db: sqlite3.Connection, proposal: Proposal) -> list[FollowUp]:
    lesson = browse.named(db, proposal.lesson or "")
    return amendments.follow_ups(home, db, lesson, None) if proposal.action == "resolve" else []


def _accept(home: Home, db: sqlite3.Connection, proposal: Proposal) -> None:
    with transaction(db):
        _change(home, db, proposal)
    for one in _follow_ups(home, db, proposal):
        one.apply(db)


EDIT = Action(Wording("reword this", "改写这条经验"), _show, _accept)
RESOLVE = Action(Wording("mark this as resolved", "把这条经验标记为已解决"), _show, _accept)
