"""An agent's proposals to share a lesson, or to trust a checkout."""

import sqlite3
from pathlib import Path

from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import Wording, tr
from twiceshy.engine.actions.base import Action, Shown
from twiceshy.engine.home import Home
from twiceshy.store.proposals import Proposal


def _folder(proposal: Proposal) -> Path:
    return Path(proposal.detail["folder"]).expanduser()


def _show_share(home: Home, db: sqlite3.Connection, proposal: Proposal) -> Shown:
    from twiceshy.features.team import file_offers, shared_lessons

    id, to = proposal.lesson or "", proposal.detail["to"]
    try:
        offer = shared_lessons.plan(home, db, id, _folder(proposal), to)
    except TwiceshyError as error:  # the lesson has changed since
        return Shown(str(error))
    return Shown(tr(" ", "").join([*offer.warnings, file_offers.next_step(offer)]), offer.diff())


def _share(home: Home, db: sqlite3.Connection, proposal: Proposal) -> None:
    from twiceshy.features.team import shared_lessons

    id, to = proposal.lesson or "", proposal.detail["to"]
    shared_lessons.carry_out(home, db, id, shared_lessons.plan(home, db, id, _folder(proposal), to))


def _show_trust(home: Home, _db: sqlite3.Connection, proposal: Proposal) -> Shown:
    from twiceshy.features.team import trust_changes

    checkout = proposal.detail["folder"]
    if proposal.action != "trust":
        return Shown(text=checkout)
    texts = trust_changes.preview(home, _folder(proposal))["lessons"]
    return Shown(trust_changes.meaning(checkout), "\n".join(f"+{text}" for text in texts), checkout)


def _trust(home: Home, db: sqlite3.Connection, proposal: Proposal) -> None:
    from twiceshy.features.team import trust_changes

    trust_changes.apply(home, db, _folder(proposal), on=proposal.action == "trust")


SHARE = Action(Wording("share this with your team", "把这条经验分享给团队"), _show_share, _share)
TRUST = Action(Wording("trust this checkout", "信任这个工作目录"), _show_trust, _trust)
DISTRUST = Action(
    Wording("stop trusting this checkout", "不再信任这个工作目录"), _show_trust, _trust
)
ACTIONS = {"share": SHARE, "trust": TRUST, "distrust": DISTRUST}
