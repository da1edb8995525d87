"""Proposals to delete a month of the archive."""

import sqlite3

from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import Wording, tr
from twiceshy.core.lessons import Status
from twiceshy.core.text import counted, shorten
from twiceshy.engine.actions.base import Action, Shown
from twiceshy.engine.forget import eraser
from twiceshy.engine.home import Home
from twiceshy.engine.maintenance import archive
from twiceshy.engine.reports import views
from twiceshy.store.proposals import Proposal

MOST_SHOWN = 20


def _show(_home: Home, db: sqlite3.Connection, proposal: Proposal) -> Shown:
    month = proposal.detail["month"]
    found = sorted(archive.of_month(db, month), key=lambda one: one.status is Status.CANDIDATE)
    reason = tr(
        "It is older than archive.max_age. A yes erases it as `twiceshy forget` does, which cannot "
        "be undone; a no keeps it for good.",
        "它已超过 archive.max_age。同意后会像 `twiceshy forget` 那样抹除，无法撤销；"
        "拒绝则永久保留。",
    )
    if rejected := sum(lesson.status is Status.REJECTED for lesson in found):
        reason += tr(
            f" You rejected {rejected:,} of them; once erased, new sessions may teach those again.",
            f"其中有 {rejected:,} 条是你拒绝过的；抹除后，新的会话可能再次学到它们。",
        )
    lines = [f"-[{one.id}] {shorten(views.text_of(one), 90)}" for one in found[:MOST_SHOWN]]
    if more := len(found[MOST_SHOWN:]):
        lines.append(tr(f"-... and {more:,} more", f"-……还有 {more:,} 条"))
    text = tr(
        f"Delete the archive of {month}: {counted(len(found), 'closed lesson')}.",
        f"删除 {month} 的归档：{len(found):,} 条已了结的经验。",
    )
    return Shown(reason, "\n".join(lines), text)


def _accept(home: Home, db: sqlite3.Connection, proposal: Proposal) -> None:
    ids = [lesson.id for lesson in archive.of_month(db, proposal.detail["month"])]
    if ids and (left := eraser.forget(home, db, ids, may_return=True)):
        erased = tr(
            "The month was erased, but not everywhere. ", "这个月的归档已抹除，但还有残留。"
        )
        raise TwiceshyError(erased + tr(" ", "").join(left))


PURGE = Action(Wording("delete this month", "删除这个月的归档"), _show, _accept, deletes=True)
