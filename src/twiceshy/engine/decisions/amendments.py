"""Rewording a lesson, and marking one as resolved."""

import sqlite3
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from twiceshy.core.config import Config
from twiceshy.core.errors import TwiceshyError, UsageError
from twiceshy.core.language import Wording, tr
from twiceshy.core.lessons import Decision, Lesson, Status
from twiceshy.engine import feature
from twiceshy.engine.actor import USER, actor
from twiceshy.engine.decisions import new_lessons
from twiceshy.engine.feature import FollowUp
from twiceshy.engine.home import Home
from twiceshy.engine.publish import publish
from twiceshy.engine.reports import browse, changes, views
from twiceshy.engine.reports.views import Json
from twiceshy.lessons import conflicts, lesson_text, related
from twiceshy.safety import masks, threats
from twiceshy.store import history, journal, lessons, proposals, terms
from twiceshy.store.database import transaction
from twiceshy.store.retry import tried_twice

_EDITED = Wording("you reworded it", "你改写了它")
_RESOLVED = Wording("you marked it as resolved", "你把它标记为已解决")


class Result(NamedTuple):
    lesson: Json
    diff: str  # empty if nothing changed
    proposal: str = ""  # what waits instead, because an agent asked
    note: str = ""  # about the user's own words in an instruction file


def edit(home: Home, id: str, text: str, *, dry_run: bool = False) -> Result:
    config = home.load_config().config
    if not text.strip():
        raise UsageError(
            tr(
                "A lesson cannot be empty. To be rid of it, use `twiceshy review reject ID`.",
                "经验的内容不能为空。如果不想要它，请用 `twiceshy review reject ID`。",
            )
        )
    screen = new_lessons.keyed_screen(home, config)
    clean = " ".join(new_lessons.screened(screen, text).split())
    # Redaction removes invisible characters, so the text is also scanned as it came.
    injected = tuple(dict.fromkeys(threats.scan(text) + threats.scan(clean)))
    clean = threats.defuse(clean)
    if injected and actor() != USER:
        why = threats.suspicion(injected)
        raise TwiceshyError(
            tr(
                f"Nothing was proposed, because {why}. Only the user can enter such text.",
                f"没有提出任何提议，因为{why}。这样的内容只能由用户自己输入。",
            )
        )

    def change(db: sqlite3.Connection, lesson: Lesson) -> str:
        _check_not_rejected(lesson)
        history.log_safety(db, "redacted", screen.redactions)
        if actor() != USER:
            return proposals.add(db, "edit", lesson.id, by=actor(), text=clean).id
        reword(db, lesson, clean, config, injected)
        return ""

    result = _changed(home, id, change, dry_run=dry_run)
    told = [] if result.proposal else consequences(home, result.lesson, text)
    return result._replace(note=" ".join(filter(None, [result.note, *told])))


def consequences(home: Home, lesson: Json, typed: str) -> list[str]:
    """Return what the user must be told: that their words were changed, or beat another rule."""
    told = []
    if actor() == USER and lesson["text"] != " ".join(typed.split()):
        told.append(
            tr(
                "Your words were changed: secrets, personal details and anything that could pass "
                f"for a host's marker are not kept. It now reads: {lesson['text']}",
                "你的原话有改动：机密、个人信息以及可能被当作宿主标记的内容不会保留。"
                f"现在的内容是：{lesson['text']}",
            )
        )
    with home.store(create=False) as db:
        for loser in lessons.overruled_by(db, lesson["id"]):
            text, is_retired = views.text_of(loser), loser.status is Status.RETIRED
            fate = (
                tr("is retired", "已停用")
                if is_retired
                else tr("no longer holds here", "在此处失效")
            )
            guard = tr(", and its guard is off", "，其守卫也不再拦截") if loser.guard else ""
            told.append(
                tr(
                    f"It contradicts {loser.id} ({text}), which {fate}{guard}. "
                    "`twiceshy undo` takes this back.",
                    f"它与 {loser.id}（{text}）相反，后者{fate}{guard}。`twiceshy undo` 可以撤销。",
                )
            )
    return told


def resolve(home: Home, id: str, *, dry_run: bool = False) -> Result:
    def change(db: sqlite3.Connection, lesson: Lesson) -> str:
        if actor() != USER:
            return proposals.add(db, "resolve", lesson.id, by=actor()).id
        close(db, lesson)
        return ""

    with home.store(create=False) as db, journal.operation(actor()):
        lesson = browse.named(db, id)
        _check_not_rejected(lesson)
        further = follow_ups(home, db, lesson, Path.cwd()) if actor() == USER else []
        result = _changed(home, id, change, dry_run=dry_run)
        if further and not dry_run:
            for one in further:
                one.apply(db)
            publish(home, db)
    note, diff = with_follow_ups(further, result.note, result.diff)
    return result._replace(note=note, diff=diff)


def follow_ups(
    home: Home, db: sqlite3.Connection, lesson: Lesson, here: Path | None
) -> list[FollowUp]:
    """Return what the features would change too, if the lesson were resolved."""
    planned = (one.on_resolve(home, db, lesson, here) for one in feature.every() if one.on_resolve)
    return list(filter(None, planned))


def with_follow_ups(further: list[FollowUp], note: str, diff: str) -> tuple[str, str]:
    """Return a change's note and diff, with those of its follow-ups added."""
    notes = [note, *(text for one in further for text in one.notes)]
    diffs = [diff, *(text for one in further for text in one.diffs)]
    return tr(" ", "").join(filter(None, notes)), "\n".join(filter(None, diffs))


def reword(
    db: sqlite3.Connection,
    lesson: Lesson,
    text: str,
    config: Config,
    injected: tuple[str, ...] = (),
) -> None:
    """`text` is already screened. It releases only a rule that waited for a masked value."""
    if text == str(lesson.text) and not injected:
        return
    about = terms.of_lesson(db, lesson.id)
    lesson = lesson_text.followed(db, replace(lesson, text=Wording(text), edited=True))
    has_new_meaning = terms.of_lesson(db, lesson.id) != about
    is_lost = masks.has_lost_value(text)
    if injected:
        lesson = replace(lesson, status=Status.HELD, reason=threats.suspicion(injected))
        lesson = replace(lesson, closed_at=0)
        history.log_safety(db, "held", dict.fromkeys(injected, 1))
    elif is_lost and conflicts.is_in_force(lesson):
        lesson = replace(lesson, status=Status.HELD, reason=masks.LOST_VALUE, overruled=())
    elif lesson.reason == masks.LOST_VALUE and not is_lost:
        lesson = replace(lesson, status=Status.ACTIVE, reason=Wording())
    elif has_new_meaning:
        lesson = conflicts.with_standing(
            replace(lesson, overruled=()), conflicts.is_in_force(lesson)
        )
    decision = Decision.ACCEPTED if conflicts.is_in_force(lesson) else Decision.KEPT
    lessons.save(db, replace(lesson, decision=decision, decided_at=time.time()), "edit", _EDITED)
    if has_new_meaning or injected or is_lost:
        conflicts.release(db, lesson.id)
    for proposal in proposals.every(db):
        if (proposal.action, proposal.lesson) == ("edit", lesson.id):
            proposals.remove(db, proposal.id)
    related.weigh(db, lesson.id, config.semantic_threshold)


def close(db: sqlite3.Connection, lesson: Lesson) -> None:
    if lesson.closed_at or lesson.status is Status.REJECTED:
        return
    now = time.time()
    closed = replace(lesson, status=Status.RETIRED, reason=_RESOLVED, closed_at=now)
    # A later sighting makes a decided lesson active, which this one never was.
    if lesson.decision is Decision.KEPT and not conflicts.is_in_force(lesson):
        closed = replace(closed, decided_at=now)
    lessons.save(db, closed, "resolve", _RESOLVED)
    conflicts.release(db, lesson.id)
    proposals.remove(db, lesson.id)
    proposals.withdraw(db, lesson.id, keeping=())


@tried_twice
def _changed(
    home: Home, id: str, change: Callable[[sqlite3.Connection, Lesson], str], *, dry_run: bool
) -> Result:
    with home.rehearsal() if dry_run else home.store() as db, journal.operation(actor()):
        with transaction(db):
            lesson, start = browse.named(db, id), journal.last_id(db)
            proposal = change(db, lesson)
            note, diff = changes.with_files(home, db, lesson, start)
        if not dry_run:
            publish(home, db)
        (shown,) = views.of_lessons(db, [browse.named(db, lesson.id)])
        return Result(shown, diff, proposal, note)


def _check_not_rejected(lesson: Lesson) -> None:
    if lesson.status is Status.REJECTED:
        raise UsageError(
            tr(
                f"You rejected {lesson.id}. To bring it back, run "
                f"`twiceshy review accept {lesson.id}` first.",
                f"你已拒绝了 {lesson.id}。要恢复它，请先运行 "
                f"`twiceshy review accept {lesson.id}`。",
            )
        )
