"""Carrying out the user's yes, no or later."""

import sqlite3
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from twiceshy.core.errors import TwiceshyError, UsageError
from twiceshy.core.language import Wording, tr
from twiceshy.core.lessons import Lesson, Status
from twiceshy.engine.actions import kinds, lesson_status
from twiceshy.engine.actor import USER, actor, refuse_an_agent
from twiceshy.engine.decisions import review, unchanged
from twiceshy.engine.home import Home
from twiceshy.engine.publish import publish
from twiceshy.engine.reports import views
from twiceshy.engine.reports.views import Json
from twiceshy.safety import threats
from twiceshy.store import journal, lessons, proposals
from twiceshy.store.database import transaction
from twiceshy.store.proposals import Proposal

SNOOZE_DAYS = 7
_DECLINED = Wording("you said no", "你没有同意")


class Decided(NamedTuple):
    done: list[str]
    proposed: list[str]  # what now waits for the user, because an agent asked
    problems: list[str]


def mark(item: Json) -> str:
    """It stands for what a yes to this item would do."""
    return unchanged.mark([item["text"], item["diff"], item["held"]])


def decide(
    home: Home, ids: Sequence[str], *, yes: bool, seen: Mapping[str, str] | None = None
) -> Decided:
    """All in one step, for `undo`. Of several, one that fails does not stop the rest.

    `seen` has the mark of each item that the user was shown.
    """
    for id, shown in seen.items() if seen and yes else ():
        unchanged.check(shown, mark(review.item(home, id)))
    decided = Decided([], [], [])
    with home.store() as db, journal.operation(actor()):
        for id in ids:
            if len(ids) > 1 and not (proposals.get(db, id) or lessons.get(db, id)):
                continue  # an earlier answer has settled it
            one = review.named(db, id)
            if actor() != USER:
                if isinstance(one, Lesson):
                    one = proposals.add(db, "accept" if yes else "reject", one.id, by=actor())
                decided.proposed.append(one.id)
                continue
            try:
                carry_out(home, db, one, yes=yes)
                decided.done.append(id)
            except TwiceshyError as error:
                if len(ids) == 1:
                    raise
                decided.problems.append(tr(f"{id}: {error}", f"{id}：{error}"))
        if decided.done:
            publish(home, db)
    return decided


def carry_out(home: Home, db: sqlite3.Connection, one: Lesson | Proposal, *, yes: bool) -> None:
    """Call it in the user's operation, and outside any transaction."""
    if isinstance(one, Lesson):
        lesson_status.settle(home, db, one.id, accept=yes)
        return
    kind = kinds.every().get(one.action)
    if yes and kind is None:
        raise TwiceshyError(
            tr(
                f"This twiceshy does not know how to do {one.id}. Reject it, or upgrade.",
                f"当前版本的 twiceshy 无法执行 {one.id}。请拒绝它，或者升级。",
            )
        )
    if kind and (yes or not one.lesson or lessons.get(db, one.lesson)):
        (kind.accept if yes else kind.reject)(home, db, one)
    with transaction(db):
        if not yes:
            target, detail = one.lesson or one.id, {"declined": one}
            journal.record(db, USER, "decline", target, detail, reason=_DECLINED)
        proposals.remove(db, one.id)


def kept_from_bulk(item: Json) -> str:
    """Why a yes to it must be given on its own, if it must."""
    if item["held"] and item["action"] != "reject" and not item["deletes"]:
        return tr("it is held", "它处于暂扣状态")
    if item["unchecked"]:
        return tr("it is a note that failed its check", "它是未通过核对的笔记")
    if item["deletes"]:
        return tr("it deletes for good", "它会永久删除内容")
    new_words = item["diff"] if item["action"] == "edit" else item["text"]
    if item["action"] not in ("reject", "resolve") and (kinds := threats.scan(new_words)):
        return str(threats.suspicion(kinds))
    if item["action"] == "spawn":
        return tr("it starts an agent", "它会启动一个智能体")
    return tr("it cannot be done now", "它目前无法执行") if item["problem"] else ""


def snooze(home: Home, ids: Sequence[str], days: int, *, dry_run: bool = False) -> str:
    """Returns when they come back."""
    refuse_an_agent("review")
    until = time.time() + days * 86_400
    why = Wording(f"for {days} day{'s' * (days != 1)}", f"{days} 天")
    store = home.rehearsal() if dry_run else home.store()
    with store as db, journal.operation(USER), transaction(db):
        for one in (review.named(db, id) for id in ids):
            if isinstance(one, Lesson) and one.status is not Status.HELD:
                raise UsageError(
                    tr(
                        f"{one.id} is not waiting. Give an id that `twiceshy review` shows.",
                        f"{one.id} 不在待审核之列。请给出 `twiceshy review` 列出的 ID。",
                    )
                )
            proposals.snooze(db, one.id, until)
            target = one.id if isinstance(one, Lesson) else one.lesson or one.id
            journal.record(db, USER, "snooze", target, {"snoozed": one.id}, reason=why)
    return views.timestamp(until)
