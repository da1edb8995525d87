"""Proposals to erase a lesson."""

import sqlite3

from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import Wording, tr
from twiceshy.engine.actions.base import Action, Shown
from twiceshy.engine.forget import eraser
from twiceshy.engine.home import Home
from twiceshy.engine.reports import browse
from twiceshy.store.proposals import Proposal

_FOR_GOOD = Wording(
    "A yes erases it and its evidence from the store, the journal, the backups and every file that "
    "twiceshy wrote. That cannot be undone.",
    "同意后，会把它和它的证据从数据库、操作日志、备份以及 twiceshy 写过的所有文件中抹除，"
    "无法撤销。",
)


def _show(home: Home, db: sqlite3.Connection, proposal: Proposal) -> Shown:
    lesson = browse.named(db, proposal.lesson or "")
    plan = eraser.foreseen(home, db, [lesson], proposal.detail.get("text", ""))
    return Shown(tr(" ", "").join([str(_FOR_GOOD), *plan["may_remain"]]), plan["diff"])


def _accept(home: Home, db: sqlite3.Connection, proposal: Proposal) -> None:
    id = browse.named(db, proposal.lesson or "").id
    if left := eraser.forget(home, db, [id], proposal.detail.get("text", "")):
        erased = tr(f"{id} was erased, but not everywhere. ", f"{id} 已抹除，但还有残留。")
        raise TwiceshyError(erased + tr(" ", "").join(left))


FORGET = Action(Wording("forget this", "忘掉这条经验"), _show, _accept, deletes=True)
