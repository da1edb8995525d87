"""An agent's proposal to share a skill."""

import sqlite3
from pathlib import Path

from twiceshy.core.language import Wording, tr
from twiceshy.engine.actions.base import Action, Shown
from twiceshy.engine.home import Home
from twiceshy.features.team import file_offers
from twiceshy.features.team.file_offers import Offer
from twiceshy.features.team.shared_skills import WHY, next_step, plan
from twiceshy.store.proposals import Proposal


def _offer(home: Home, db: sqlite3.Connection, proposal: Proposal) -> Offer:
    detail = proposal.detail
    return plan(home, db, detail["skill"], Path(detail["folder"]).expanduser(), detail["to"])


def _show_share(home: Home, db: sqlite3.Connection, proposal: Proposal) -> Shown:
    offer = _offer(home, db, proposal)
    reason = tr(" ", "").join([*offer.warnings, next_step(offer)])
    return Shown(reason, offer.diff(), proposal.detail["skill"])


def _share(home: Home, db: sqlite3.Connection, proposal: Proposal) -> None:
    file_offers.write(db, _offer(home, db, proposal), WHY)


SHARE = Action(Wording("share this skill", "分享这个技能"), _show_share, _share)


ACTIONS = {"share skill": SHARE}
