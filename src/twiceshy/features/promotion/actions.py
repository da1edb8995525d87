"""Proposals to make a lesson hot and write it to an instruction file."""

import os
import sqlite3
from pathlib import Path

from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import Wording, tr
from twiceshy.core.lessons import Status
from twiceshy.engine.actions.base import Action, Shown
from twiceshy.engine.home import Home
from twiceshy.engine.reports import browse
from twiceshy.features.promotion import promoter
from twiceshy.features.promotion.plan import Plan, Planner
from twiceshy.lessons.due import Ground
from twiceshy.store.proposals import Proposal


def _plan(home: Home, db: sqlite3.Connection, proposal: Proposal) -> Plan:
    detail, lesson = proposal.detail, browse.named(db, proposal.lesson or "")
    if detail.get("why") == Ground.CHANGED and lesson.status is Status.ACTIVE:
        return Planner(db, home.load_config().config).reworded(lesson)
    folder = Path(os.path.expanduser(detail["folder"])) if "folder" in detail else None
    return promoter.plan(home, db, lesson.id, folder, detail.get("to", ""))


def _why(proposal: Proposal) -> Wording:
    why = proposal.detail.get("why")
    return promoter.GROUNDS[Ground(why)] if why else promoter.ASKED


def _show(home: Home, db: sqlite3.Connection, proposal: Proposal) -> Shown:
    try:
        plan = _plan(home, db, proposal)
    except TwiceshyError as error:
        return Shown(str(error))
    why = _why(proposal)
    due = tr(f"It is due for promotion: {why}.", f"它该晋升了：{why}。")
    parts = [due if "why" in proposal.detail else "", plan.summary(), *plan.notes, *plan.warnings]
    return Shown(tr(" ", "").join(filter(None, parts)), plan.diff())


def _accept(home: Home, db: sqlite3.Connection, proposal: Proposal) -> None:
    promoter.apply(db, _plan(home, db, proposal), _why(proposal))


PROMOTE = Action(Wording("promote this", "晋升这条经验"), _show, _accept)
ACTIONS = {"promote": PROMOTE}
