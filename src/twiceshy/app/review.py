"""What waits for the user's yes or no: held lessons, and proposals."""

import sqlite3

from twiceshy.app import browsing, views
from twiceshy.app.actions import ACTIONS, standing
from twiceshy.app.actor import USER, actor
from twiceshy.app.home import Home
from twiceshy.app.publishing import publish
from twiceshy.app.views import Json
from twiceshy.core.language import tr
from twiceshy.core.lessons import Lesson, Status
from twiceshy.memory.brief import rank
from twiceshy.store import journal, lessons, proposals
from twiceshy.store.proposals import Proposal


def waiting(home: Home) -> list[Json]:
    with home.store(create=False) as db:
        held = sorted(lessons.every(db, Status.HELD), key=rank)
        return [
            *(_of_lesson(db, one) for one in held),
            *(_of_proposal(home, db, one) for one in proposals.every(db)),
        ]


def item(home: Home, id: str) -> Json:
    """A proposal, or any lesson, as a thing to decide."""
    with home.store(create=False) as db:
        if proposal := _proposal(db, id):
            return _of_proposal(home, db, proposal)
        return _of_lesson(db, browsing.named(db, id))


def decide(home: Home, id: str, *, yes: bool) -> Proposal | None:
    """Carry the decision out; or, if an agent made it, return the proposal that now waits."""
    with home.store() as db:
        proposal = _proposal(db, id)
        if actor() != USER:
            action = "accept" if yes else "reject"
            return proposal or proposals.add(db, action, browsing.named(db, id).id, by=actor())
        with journal.operation(USER):
            if proposal is None:
                standing.settle(home, db, browsing.named(db, id), accept=yes)
            else:
                kind = ACTIONS[proposal.action]
                (kind.accept if yes else kind.reject)(home, db, proposal)
                proposals.remove(db, proposal.id)
            publish(home, db)
    return None


def _proposal(db: sqlite3.Connection, id: str) -> Proposal | None:
    return next((one for one in proposals.every(db) if one.id == id.lower()), None)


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
        "diff": "",
    }


def _of_proposal(home: Home, db: sqlite3.Connection, proposal: Proposal) -> Json:
    kind, agent = ACTIONS[proposal.action], proposal.detail.get("by")
    shown = kind.show(home, db, proposal)
    asked = agent and tr(
        f"An agent ({agent}) asks to {kind.asked}.", f"智能体（{agent}）请求{kind.asked}。"
    )
    about = _of_lesson(db, browsing.named(db, proposal.lesson)) if proposal.lesson else {}
    return {
        "id": proposal.id,
        "lesson": about.get("lesson"),
        "action": proposal.action,
        "text": about.get("text", shown.text),
        "reason": tr(" ", "").join(filter(None, [asked, shown.reason, about.get("reason")])),
        "diff": shown.diff,
    }
