"""Proposals on whether a lesson holds, and where."""

import sqlite3
import time
from functools import partial

from msgspec.structs import replace

from twiceshy.core.errors import UsageError
from twiceshy.core.language import Wording, tr
from twiceshy.core.lessons import Lesson, Scope
from twiceshy.engine.actions.base import Action, Shown
from twiceshy.engine.home import Home
from twiceshy.engine.reports import browse, changes, views
from twiceshy.lessons import conflicts, decisions
from twiceshy.lessons.related import REPEATED, Why
from twiceshy.store import lessons
from twiceshy.store.database import transaction
from twiceshy.store.proposals import Proposal
from twiceshy.store.retry import tried_twice

_WHY = {
    Why.RECORDED: Wording(
        "An agent recorded this. Accept it, and every new session gets it.",
        "这是智能体记录的。接受后，每个新会话都会收到它。",
    ),
    Why.JUDGED: Wording(
        "A model takes this for a lasting rule. Accept it if it is one.",
        "模型认为这是一条长期规则。如果确实是，请接受。",
    ),
    Why.ASKED: Wording(
        "You asked to remember this, but it may not stand alone. Accept it if it does.",
        "你要求记住它，但它单独看可能不完整。如果没问题，请接受。",
    ),
    Why.UNCHECKED: Wording(
        "A model noted this, but {doubt}. Accept it only if it is right.",
        "这是模型记下的，但{doubt}。确认无误再接受。",
    ),
    Why.REPEATED: Wording(
        f"You said this in at least {REPEATED} sessions. Accept it, and you need not say it again.",
        f"你至少在 {REPEATED} 个会话中说过这句话。接受后就不必再说了。",
    ),
    Why.TWO_PROJECTS: Wording(
        "You said this in more than one project. Accept it to make it a rule for every project.",
        "你在不止一个项目中说过这句话。接受后，它将适用于所有项目。",
    ),
    Why.CONFLICT: Wording(
        "It may contradict {other}. Accept it to put it in that one's place; reject to leave both "
        "as they are.",
        "它可能与 {other} 矛盾。接受则用它取代那一条；拒绝则两条都保持原样。",
    ),
}


@tried_twice
def settle(home: Home, db: sqlite3.Connection, id: str, *, accept: bool) -> None:
    with transaction(db):
        _settle(home, db, browse.named(db, id), accept=accept, instead_of="")


def foreseen(
    home: Home, db: sqlite3.Connection, lesson: Lesson, *, accept: bool, instead_of: str = ""
) -> Shown:
    change = partial(_settle, home, db, lesson, accept=accept, instead_of=instead_of)
    return Shown(*changes.foreseen_with_files(home, db, lesson, change))


def _settle(
    home: Home, db: sqlite3.Connection, lesson: Lesson, *, accept: bool, instead_of: str
) -> None:
    if accept and not (lesson.is_said or lesson.edited or lesson.fix):
        raise UsageError(
            tr(
                f"No fix is known for {lesson.id} yet, so there is nothing to tell an agent. "
                "If you know one, state it with `twiceshy remember`.",
                f"{lesson.id} 还没有已知的修复办法，所以没有什么可以告诉智能体。"
                "如果你知道怎么修复，请用 `twiceshy remember` 记下来。",
            )
        )
    if other := lessons.get(db, instead_of):
        conflicts.overrule(db, other, conflicts.meeting_places(lesson, other), by=lesson.id)
    (decisions.accept if accept else decisions.reject)(db, lesson, home.load_config().config)


def _lesson(db: sqlite3.Connection, proposal: Proposal) -> Lesson:
    lesson = browse.named(db, proposal.lesson or "")
    return replace(lesson, scope=Scope.GLOBAL) if proposal.action == "widen" else lesson


def _show(home: Home, db: sqlite3.Connection, proposal: Proposal) -> Shown:
    rival, accept = proposal.detail.get("other", ""), proposal.action != "reject"
    shown = foreseen(home, db, _lesson(db, proposal), accept=accept, instead_of=rival)
    if "why" not in proposal.detail:
        return shown
    other = lessons.get(db, rival)
    quoted = other and views.text_of(other)
    named = other and tr(f'{other.id}, "{quoted}"', f"{other.id}“{quoted}”")
    doubt = _lesson(db, proposal).reason
    why = str(_WHY[Why(proposal.detail["why"])]).format(other=named, doubt=doubt)
    return shown._replace(reason=tr(" ", "").join(filter(None, [why, shown.reason])))


@tried_twice
def _accept(home: Home, db: sqlite3.Connection, proposal: Proposal) -> None:
    rival = proposal.detail.get("other", "")
    with transaction(db):
        _settle(home, db, _lesson(db, proposal), accept=True, instead_of=rival)


def _reject(home: Home, db: sqlite3.Connection, proposal: Proposal) -> None:
    settle(home, db, proposal.lesson or "", accept=False)


def _show_withdrawal(home: Home, db: sqlite3.Connection, proposal: Proposal) -> Shown:
    lesson, quote = _lesson(db, proposal), proposal.detail.get("quote")
    change = partial(conflicts.withdraw, db, lesson, time.time())
    why = tr("You may have taken this back. Accept to drop it.", "你可能已收回了它。接受则停用它。")
    why += tr(f' You said: "{quote}"', f"你当时说：“{quote}”") if quote else ""
    return Shown(*changes.foreseen_with_files(home, db, lesson, change))._replace(reason=why)


@tried_twice
def _withdraw(home: Home, db: sqlite3.Connection, proposal: Proposal) -> None:
    with transaction(db):
        conflicts.withdraw(db, _lesson(db, proposal), time.time())


WITHDRAW = Action(Wording("drop this", "停用这条经验"), _show_withdrawal, _withdraw)
ACCEPT = Action(Wording("accept this", "接受这条经验"), _show, _accept, _reject)
REJECT = Action(Wording("reject this", "拒绝这条经验"), _show, _reject)
WIDEN = Action(Wording("make this global", "把它用于所有项目"), _show, _accept)
REPLACE = Action(Wording("put this in another's place", "用它取代另一条经验"), _show, _accept)
