"""An agent's proposals to share a lesson, or to trust a checkout."""

import sqlite3
from pathlib import Path

from twiceshy.app.actions.base import Action, Shown
from twiceshy.app.home import Home
from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import Wording, tr
from twiceshy.store.proposals import Proposal


def _folder(proposal: Proposal) -> Path:
    return Path(proposal.detail["folder"]).expanduser()


def _show_share(home: Home, db: sqlite3.Connection, proposal: Proposal) -> Shown:
    from twiceshy.app.team import offering, sharing

    id, to = proposal.lesson or "", proposal.detail["to"]
    try:
        offer = sharing.plan(home, db, id, _folder(proposal), to)
    except TwiceshyError as error:  # the lesson has changed since
        return Shown(str(error))
    return Shown(tr(" ", "").join([*offer.warnings, offering.next_step(offer)]), offer.diff())


def _share(home: Home, db: sqlite3.Connection, proposal: Proposal) -> None:
    from twiceshy.app.team import sharing

    id, to = proposal.lesson or "", proposal.detail["to"]
    sharing.carry_out(home, db, id, sharing.plan(home, db, id, _folder(proposal), to))


def _show_trust(home: Home, _db: sqlite3.Connection, proposal: Proposal) -> Shown:
    from twiceshy.app.team import trusting

    checkout = proposal.detail["folder"]
    if proposal.action != "trust":
        return Shown(text=checkout)
    texts = trusting.preview(home, _folder(proposal))["lessons"]
    return Shown(trusting.meaning(checkout), "\n".join(f"+{text}" for text in texts), checkout)


def _trust(home: Home, db: sqlite3.Connection, proposal: Proposal) -> None:
    from twiceshy.app.team import trusting

    trusting.apply(home, db, _folder(proposal), on=proposal.action == "trust")


SHARE = Action(Wording("share this with your team", "把这条经验分享给团队"), _show_share, _share)
TRUST = Action(Wording("trust this checkout", "信任这个工作目录"), _show_trust, _trust)
DISTRUST = Action(
    Wording("stop trusting this checkout", "不再信任这个工作目录"), _show_trust, _trust
)
