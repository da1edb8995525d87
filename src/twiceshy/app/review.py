"""What waits for the user's yes or no: held lessons, and proposals."""

import sqlite3

from msgspec.structs import replace

from twiceshy.app import browsing, settings, views
from twiceshy.app.actor import USER, actor
from twiceshy.app.home import Home
from twiceshy.app.publishing import publish
from twiceshy.app.views import Json
from twiceshy.core.errors import UsageError
from twiceshy.core.language import Wording, tr
from twiceshy.core.lessons import Lesson, Scope, Status
from twiceshy.memory import conflicts, decisions
from twiceshy.memory.brief import rank
from twiceshy.memory.weighing import REPEATED, Why
from twiceshy.store import journal, lessons, proposals
from twiceshy.store.database import transaction
from twiceshy.store.proposals import Proposal

_IN_CHINESE = {
    "accept": "接受这条经验",
    "reject": "拒绝这条经验",
    "set": "修改这项设置",
    "reset": "恢复默认值",
}
_WHY = {
    Why.RECORDED: Wording(
        "An agent recorded this. Accept it, and every new session gets it.",
        "这是智能体记录的。接受后，每个新会话都会收到它。",
    ),
    Why.JUDGED: Wording(
        "The model that you set up takes this for a lasting rule. Accept it if it is one.",
        "你配置的模型认为这是一条长期规则。如果确实是，请接受。",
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


def waiting(home: Home) -> list[Json]:
    with home.store(create=False) as db:
        held = sorted(lessons.every(db, Status.HELD), key=rank)
        return [
            *(_of_lesson(db, one) for one in held),
            *(_of_proposal(db, p) for p in proposals.every(db)),
        ]


def item(home: Home, id: str) -> Json:
    """A proposal, or any lesson, as a thing to decide."""
    with home.store(create=False) as db:
        proposal = _proposal(db, id)
        return _of_proposal(db, proposal) if proposal else _of_lesson(db, browsing.named(db, id))


def decide(home: Home, id: str, *, yes: bool) -> Proposal | None:
    """Carry the decision out; or, if an agent made it, return the proposal that now waits."""
    with home.store() as db:
        proposal = _proposal(db, id)
        if actor() != USER:
            if proposal:
                return proposal
            return proposals.add(
                db, "accept" if yes else "reject", browsing.named(db, id).id, by=actor()
            )
        if proposal is None:
            _settle(home, db, browsing.named(db, id), accept=yes)
        elif yes:
            _carry_out(home, db, proposal)
        else:
            _turn_down(home, db, proposal)
        publish(home, db)
    return None


def _proposal(db: sqlite3.Connection, id: str) -> Proposal | None:
    return next((one for one in proposals.every(db) if one.id == id.lower()), None)


def _settle(
    home: Home, db: sqlite3.Connection, lesson: Lesson, *, accept: bool, instead_of: str = ""
) -> None:
    if accept and not lesson.is_said and not lesson.fix:
        raise UsageError(
            tr(
                f"No fix is known for {lesson.id} yet, so there is nothing to tell an agent. "
                "If you know one, state it with `twiceshy remember`.",
                f"{lesson.id} 还没有已知的修复办法，所以没有什么可以告诉智能体。"
                "如果你知道怎么修复，请用 `twiceshy remember` 记下来。",
            )
        )
    with transaction(db):
        if other := lessons.get(db, instead_of):
            conflicts.overrule(db, other, conflicts.meeting_places(lesson, other), by=lesson.id)
        (decisions.accept if accept else decisions.reject)(db, lesson, home.load_config().config)
        before = {"status": lesson.status, "tier": lesson.tier, "decision": lesson.decision}
        journal.record(db, USER, "accept" if accept else "reject", lesson.id, before)


def _carry_out(home: Home, db: sqlite3.Connection, proposal: Proposal) -> None:
    detail = proposal.detail
    if proposal.lesson:
        lesson = browsing.named(db, proposal.lesson)
        if proposal.action == "widen":
            lesson = replace(lesson, scope=Scope.GLOBAL)
        accept = proposal.action != "reject"
        _settle(home, db, lesson, accept=accept, instead_of=detail.get("other", ""))
    elif proposal.action == "set":
        settings.apply(home, db, settings.plan_set(home, detail["key"], detail["value"]))
    else:
        settings.apply(home, db, settings.plan_reset(home, detail["key"]))
    proposals.remove(db, proposal.id)


def _turn_down(home: Home, db: sqlite3.Connection, proposal: Proposal) -> None:
    if proposal.lesson and proposal.action == "accept":
        _settle(home, db, browsing.named(db, proposal.lesson), accept=False)
    elif "why" in proposal.detail:
        proposals.decline(db, proposal.id)
    proposals.remove(db, proposal.id)


def _asked(db: sqlite3.Connection, proposal: Proposal) -> str:
    detail, action = proposal.detail, proposal.action
    if "by" in detail:
        return tr(
            f"An agent ({detail['by']}) asks to {action} this.",
            f"智能体（{detail['by']}）请求{_IN_CHINESE[action]}。",
        )
    other = lessons.get(db, detail.get("other", ""))
    quoted = other and views.of_lessons(db, [other])[0]["text"]
    named = other and tr(f'{other.id}, "{quoted}"', f"{other.id}“{quoted}”")
    return str(_WHY[Why(detail["why"])]).format(other=named)


def _of_lesson(db: sqlite3.Connection, lesson: Lesson) -> Json:
    (shown,) = views.of_lessons(db, [lesson])
    why = (
        tr(f"Held, because {lesson.reason}.", f"已暂扣，因为{lesson.reason}。")
        if lesson.status is Status.HELD
        else ""
    )
    return {
        "id": lesson.id,
        "lesson": lesson.id,
        "action": "accept",
        "text": shown["text"],
        "reason": why,
    }


def _of_proposal(db: sqlite3.Connection, proposal: Proposal) -> Json:
    detail, action, asked = proposal.detail, proposal.action, _asked(db, proposal)
    if proposal.lesson:
        about = _of_lesson(db, browsing.named(db, proposal.lesson))
        return about | {
            "id": proposal.id,
            "action": action,
            "reason": tr(" ", "").join([asked, about["reason"]]).strip(),
        }
    text = f"{detail['key']} = {detail['value']}" if action == "set" else detail["key"]
    return {
        "id": proposal.id,
        "lesson": None,
        "action": action,
        "text": text or tr("every setting", "所有设置"),
        "reason": asked,
    }
