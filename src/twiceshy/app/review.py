"""What waits for the user's yes or no: held lessons, and what agents asked for."""

import sqlite3

from twiceshy.app import browsing, settings, views
from twiceshy.app.actor import USER, actor
from twiceshy.app.home import Home
from twiceshy.app.publishing import publish
from twiceshy.app.views import Json
from twiceshy.core.errors import UsageError
from twiceshy.core.language import tr
from twiceshy.core.lessons import Kind, Lesson, Status
from twiceshy.memory import remembering
from twiceshy.memory.brief import rank
from twiceshy.store import journal, lessons, proposals
from twiceshy.store.database import transaction
from twiceshy.store.proposals import Proposal

_IN_CHINESE = {
    "accept": "接受这条经验",
    "reject": "拒绝这条经验",
    "set": "修改这项设置",
    "reset": "恢复默认值",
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
            _settle(db, browsing.named(db, id), accept=yes)
        elif yes:
            _carry_out(home, db, proposal)
        else:
            _turn_down(db, proposal)
        publish(home, db)
    return None


def _proposal(db: sqlite3.Connection, id: str) -> Proposal | None:
    return next((one for one in proposals.every(db) if one.id == id.lower()), None)


def _settle(db: sqlite3.Connection, lesson: Lesson, *, accept: bool) -> None:
    if accept and lesson.kind is not Kind.PREFERENCE and not lesson.fix:
        raise UsageError(
            tr(
                f"No fix is known for {lesson.id} yet, so there is nothing to tell an agent. "
                "If you know one, state it with `twiceshy remember`.",
                f"{lesson.id} 还没有已知的修复办法，所以没有什么可以告诉智能体。"
                "如果你知道怎么修复，请用 `twiceshy remember` 记下来。",
            )
        )
    with transaction(db):
        lessons.save(db, remembering.accepted(lesson) if accept else remembering.rejected(lesson))
        proposals.remove(db, lesson.id)
        before = {"status": lesson.status, "tier": lesson.tier, "decision": lesson.decision}
        journal.record(db, USER, "accept" if accept else "reject", lesson.id, before)


def _carry_out(home: Home, db: sqlite3.Connection, proposal: Proposal) -> None:
    detail = proposal.detail
    if proposal.lesson:
        _settle(db, browsing.named(db, proposal.lesson), accept=proposal.action == "accept")
    elif proposal.action == "set":
        settings.apply(home, db, settings.plan_set(home, detail["key"], detail["value"]))
    else:
        settings.apply(home, db, settings.plan_reset(home, detail["key"]))
    proposals.remove(db, proposal.id)


def _turn_down(db: sqlite3.Connection, proposal: Proposal) -> None:
    if proposal.lesson and proposal.action == "accept":
        _settle(db, browsing.named(db, proposal.lesson), accept=False)
    proposals.remove(db, proposal.id)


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
    detail, action = proposal.detail, proposal.action
    asked = tr(
        f"An agent ({detail['by']}) asks to {action} this.",
        f"智能体（{detail['by']}）请求{_IN_CHINESE[action]}。",
    )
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
