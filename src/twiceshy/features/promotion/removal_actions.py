"""Proposals to take a line out of an instruction file, because its lesson was found unproved."""

import sqlite3

from twiceshy.core.language import Wording, tr
from twiceshy.engine.actions.base import Action, Shown
from twiceshy.engine.home import Home
from twiceshy.engine.reports import browse
from twiceshy.features.promotion import sync_blocks
from twiceshy.store import proposals
from twiceshy.store.database import transaction, trial
from twiceshy.store.proposals import Proposal


def _show(home: Home, db: sqlite3.Connection, proposal: Proposal) -> Shown:
    lesson = browse.named(db, proposal.lesson or "")
    with trial(db):
        proposals.remove(db, proposal.id)
        diff, _ = sync_blocks.pending(home, db, {lesson.id})
    reason = tr(
        f"twiceshy no longer gives this lesson, because {lesson.reason}. Agents still read its "
        "line in your file. Accept to take the line out; reject to keep it.",
        f"twiceshy 已不再给出这条经验，因为{lesson.reason}。智能体仍会在你的文件中读到这一行。"
        "接受则删去这一行；拒绝则保留。",
    )
    return Shown(reason, diff)


def _accept(home: Home, db: sqlite3.Connection, proposal: Proposal) -> None:
    with transaction(db):
        proposals.remove(db, proposal.id)
    sync_blocks.keep_in_step(home, db)


UNPROMOTE = Action(Wording("take this out of its file", "把它从文件中删去"), _show, _accept)
ACTIONS = {"unpromote": UNPROMOTE}
