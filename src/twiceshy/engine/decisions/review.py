"""What waits for the user's yes or no: held lessons, and proposals."""

import sqlite3
from pathlib import Path
from typing import Any, NamedTuple

from twiceshy.core.errors import TwiceshyError, UsageError
from twiceshy.core.language import tr
from twiceshy.core.lessons import Lesson, Status
from twiceshy.engine.actions import kinds, lesson_status
from twiceshy.engine.actions.base import Shown
from twiceshy.engine.home import Home
from twiceshy.engine.reports import browse, views
from twiceshy.engine.reports.views import Json
from twiceshy.lessons.brief import rank
from twiceshy.lessons.related import Why
from twiceshy.store import lessons, proposals
from twiceshy.store.proposals import Proposal

MOST = 10
MOST_EVIDENCE = 3


class Inbox(NamedTuple):
    items: list[Json]
    more: int  # that wait too, or are snoozed


def waiting(home: Home, folder: Path | None = None, *, everything: bool = False) -> Inbox:
    """Best first. With `everything`, the snoozed ones come last."""
    with home.store(create=False) as db:
        is_in_reach = browse.in_reach(db, folder)
        every = [x for x in _every(db) if not (about := _lesson(db, x)) or is_in_reach(about)]
        snoozed = proposals.snoozed(db)
        every.sort(key=lambda one: (one.id in snoozed, _merit(db, one)))
        chosen = every if everything else [one for one in every if one.id not in snoozed][:MOST]
        return Inbox([_item(home, db, one) for one in chosen], len(every) - len(chosen))


def count(home: Home) -> int:
    """Of what waits and is not snoozed."""
    with home.store(create=False) as db:
        snoozed = proposals.snoozed(db)
        return sum(one.id not in snoozed for one in _every(db))


def item(home: Home, id: str, *, yes: bool = True) -> Json:
    """A proposal, or any lesson, as a thing to decide. A lesson's diff is for that answer."""
    with home.store(create=False) as db:
        return _item(home, db, named(db, id), yes=yes)


def still_waiting(home: Home, id: str) -> Json | None:
    """One decision can settle others, or change what they would do."""
    with home.store(create=False) as db:
        found = proposals.get(db, id) or lessons.get(db, id)
        if found is None or (isinstance(found, Lesson) and found.status is not Status.HELD):
            return None
        return _item(home, db, found)


def best_on(home: Home, lesson: str) -> Json | None:
    """The proposal about that lesson which the user would be shown first."""
    with home.store(create=False) as db:
        own = [one for one in proposals.every(db) if one.lesson == lesson]
        return _item(home, db, min(own, key=lambda one: _merit(db, one))) if own else None


def named(db: sqlite3.Connection, id: str) -> Lesson | Proposal:
    if not id.lower().startswith(proposals.PREFIX):
        return browse.named(db, id)
    if id.isascii() and (proposal := proposals.get(db, id.lower())):
        return proposal
    raise UsageError(
        tr(
            f"No proposal {id!r} is waiting. `twiceshy review` shows those that are.",
            f"没有 {id!r} 这项待审核的提议。`twiceshy review` 会列出所有待审核的提议。",
        )
    )


def _every(db: sqlite3.Connection) -> list[Lesson | Proposal]:
    held = filter(views.is_held_for_review, lessons.every(db, Status.HELD))
    return [*held, *proposals.every(db)]


def _lesson(db: sqlite3.Connection, one: Lesson | Proposal) -> Lesson | None:
    return one if isinstance(one, Lesson) else lessons.get(db, one.lesson or "")


def _merit(db: sqlite3.Connection, one: Lesson | Proposal) -> tuple[Any, ...]:
    """What an agent waits on, newest first; then conflicts, rules and held fixes."""
    if isinstance(one, Lesson):
        return (3 if one.claim else 2), rank(one)
    lesson = lessons.get(db, one.lesson or "")
    if "by" in one.detail or lesson is None:
        return (0 if "by" in one.detail else 4), -one.at
    return (1 if one.action == "replace" else 2), rank(lesson)


def _item(home: Home, db: sqlite3.Connection, one: Lesson | Proposal, *, yes: bool = True) -> Json:
    lesson = _lesson(db, one)
    about = views.of_lessons(db, [lesson])[0] if lesson else {}
    action = "accept" if isinstance(one, Lesson) else one.action
    try:
        shown, problem = _shown(home, db, one, yes=yes), ""
    except Exception as error:  # one that cannot be shown must not hide the others
        cause = str(error) if isinstance(error, TwiceshyError) else f"{error!r}"
        shown, problem = Shown(), tr(f"This cannot be done now: {cause}", f"目前无法执行：{cause}")
    is_held = about.get("status") == Status.HELD
    held = is_held and tr(f"Held, because {about['reason']}.", f"已暂扣，因为{about['reason']}。")
    until = proposals.snoozed(db).get(one.id)
    return {
        "id": one.id,
        "lesson": about.get("id"),
        "action": action,
        "text": about.get("text", shown.text),
        "reason": tr(" ", "").join(filter(None, [shown.reason, held or ""])),
        "diff": shown.diff,
        "evidence": about.get("evidence", [])[-MOST_EVIDENCE:],
        "held": is_held,
        "unchecked": isinstance(one, Proposal) and one.detail.get("why") == Why.UNCHECKED,
        "deletes": action in kinds.every() and kinds.every()[action].deletes,
        "snoozed_until": views.timestamp(until) if until else None,
        "problem": problem,
    }


def _shown(home: Home, db: sqlite3.Connection, one: Lesson | Proposal, *, yes: bool) -> Shown:
    if isinstance(one, Lesson):
        return lesson_status.foreseen(home, db, one, accept=yes)
    kind, agent = kinds.every()[one.action], one.detail.get("by")
    shown = kind.show(home, db, one)
    asked = agent and tr(
        f"An agent ({agent}) asks to {kind.asked}.", f"智能体（{agent}）请求{kind.asked}。"
    )
    if file := one.detail.get("entry"):
        asked = tr(f"Its entry in {file} was changed.", f"它在 {file} 中的条目被改动了。")
    elif file := one.detail.get("deleted"):
        asked = tr(f"Its entry was deleted from {file}.", f"它的条目已从 {file} 中删除。")
    return shown._replace(reason=tr(" ", "").join(filter(None, [asked, shown.reason])))
