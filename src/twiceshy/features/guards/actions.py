"""Proposals to switch a guard on or off."""

import sqlite3

from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import Wording, tr
from twiceshy.core.text import counted, shorten
from twiceshy.engine.actions.base import Action, Shown
from twiceshy.engine.home import Home
from twiceshy.engine.reports import browse
from twiceshy.features.guards import switches
from twiceshy.store.proposals import Proposal

_BROKEN = Wording(
    "An agent broke this rule after being shown it.", "智能体看到这条规则后仍然违反了它。"
)


def _show_on(_home: Home, db: sqlite3.Connection, proposal: Proposal) -> Shown:
    try:
        plan = switches.preview(db, browse.named(db, proposal.lesson or ""))
    except TwiceshyError as error:  # the lesson has changed since
        return Shown(str(error))
    count = plan["would_have_stopped"]
    latest = [f"`{shorten(one['command'] or one['path'], 80)}`" for one in plan["past"][:3]]
    such_as = tr(f", such as {', '.join(latest)}", f"，例如 {'、'.join(latest)}") if latest else ""
    parts = [
        str(_BROKEN) if "why" in proposal.detail else "",
        tr("Accept, and a guard stops this:", "接受后，守卫会拦截："),
        *plan["stops"],
        tr(
            f"It would have stopped {counted(count, 'past call')}{such_as}.",
            f"以往的调用中，它会拦下 {count:,} 次{such_as}。",
        ),
        str(switches.CAVEAT),
    ]
    return Shown(tr(" ", "").join(filter(None, parts)))


def _show_off(_home: Home, _db: sqlite3.Connection, proposal: Proposal) -> Shown:
    if proposal.detail.get("why") == switches.REWORDED:
        choice = tr(
            " Accept, and the guard is switched off; or reword the lesson with `twiceshy edit`.",
            "接受后守卫会关闭；也可以用 `twiceshy edit` 改写这条经验。",
        )
        return Shown(switches.about_rewording(proposal) + choice)
    return Shown(tr("The lesson itself stays.", "经验本身会保留。"))


def _switch(_home: Home, db: sqlite3.Connection, proposal: Proposal) -> None:
    switches.switch(db, proposal.lesson or "", on=proposal.action == switches.ON)


ON = Action(Wording("switch on a guard for this", "为这条经验开启守卫"), _show_on, _switch)
OFF = Action(Wording("switch this one's guard off", "关闭这条经验的守卫"), _show_off, _switch)
ACTIONS = {"guard": ON, "unguard": OFF}
