"""Undoing changes to lessons, by restoring the earlier values that the journal kept."""

import sqlite3
import time
from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from twiceshy.core.config import Config
from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import Wording, tr
from twiceshy.core.lessons import Decision, Lesson, Status
from twiceshy.engine.actor import USER
from twiceshy.engine.reports import changes
from twiceshy.lessons import conflicts, duplicates, lesson_text, related
from twiceshy.lessons.merge import Filer
from twiceshy.store import journal, lessons, proposals
from twiceshy.store.journal import Entry

_BOOKKEEPING = {"decision", "decided_at"}  # an undo sets these itself
_SHELVING = {"tier", "archived"}  # undoing these says nothing about its words or status
_STANDING = {"status", "text", "scope", "overruled"}
_UNLEARNED = Wording("you undid its creation", "你撤销了它的创建")


def restore(db: sqlite3.Connection, entries: Sequence[Entry], config: Config, why: Wording) -> None:
    """Reverse one step's entries, given newest first. Call it in a transaction."""
    by_lesson: dict[str, list[Entry]] = {}
    for entry in entries:
        by_lesson.setdefault(entry.target, []).append(entry)
    restored = [_restored(db, own) for own in by_lesson.values()]
    # Of two opposites the one decided later wins, so those that had lost go first.
    for lesson in sorted(restored, key=lambda lesson: not lesson.overruled):
        lessons.save(db, replace(lesson, decided_at=time.time()), journal.UNDO, why)
        journal.note_undoing(db, journal.last_id(db), [one.id for one in by_lesson[lesson.id]])
    journal.mark_undone(db, [entry.id for entry in entries])
    for lesson in restored:
        if not conflicts.is_in_force(lesson):
            conflicts.release(db, lesson.id)
        if lesson.closed_at:
            proposals.remove(db, lesson.id)
        if any(_STANDING & one.detail["after"].keys() for one in by_lesson[lesson.id]):
            related.weigh(db, lesson.id, config.semantic_threshold)


def split(db: sqlite3.Connection, merge: Entry, config: Config) -> None:
    """Undo a merge, so that the merged wording becomes a separate lesson again."""
    if not (findings := duplicates.merged_findings(db, merge)):
        raise TwiceshyError(
            tr(
                f"Nothing was undone: {merge.target} no longer holds both wordings.",
                f"没有撤销任何改动：{merge.target} 已不再同时包含这两种说法。",
            )
        )
    filer = Filer(db, config)
    filer.split(findings)
    filer.rewrite()
    journal.mark_undone(db, [merge.id])


def _restored(db: sqlite3.Connection, entries: list[Entry]) -> Lesson:
    id = entries[0].target
    now = lessons.get(db, id)
    if now is None or now.id != id:
        raise TwiceshyError(
            tr(
                f"Nothing was undone: the lesson {id} has since been merged or erased.",
                f"没有撤销任何改动：经验 {id} 后来已被合并或删除。",
            )
        )
    old: dict[str, Any] = {}
    new: dict[str, Any] = {}
    for entry in entries:
        old, new = old | (entry.detail["before"] or {}), entry.detail["after"] | new
    is_creation = entries[-1].detail["before"] is None
    _check_unchanged(db, now, new, entries[0], is_creation=is_creation)
    if is_creation:
        lesson = replace(now, status=Status.RETIRED, reason=_UNLEARNED, overruled=())
        lesson = replace(lesson, decision=Decision.NONE, closed_at=time.time())
    else:
        lesson = _with(now, old)
    if lesson.text != now.text:
        lesson = lesson_text.followed(db, lesson)
    is_shelving = new.keys() <= _SHELVING
    if entries[0].actor != USER and lesson.decision is Decision.NONE and not is_shelving:
        return replace(lesson, decision=Decision.KEPT)
    return lesson


def _with(lesson: Lesson, values: dict[str, Any]) -> Lesson:
    return msgspec.convert(msgspec.to_builtins(lesson) | values, Lesson)


def _check_unchanged(
    db: sqlite3.Connection, now: Lesson, new: dict[str, Any], entry: Entry, *, is_creation: bool
) -> None:
    """Refuse if the user has since changed the same fields. Automatic changes do not count."""
    then = _with(now, new)
    differing = {name for name in new if getattr(then, name) != getattr(now, name)} - _BOOKKEEPING
    for later in journal.entries(db, now.id):
        if later.id <= entry.id or not later.stands or not later.is_of_lesson:
            continue
        if later.undoes and min(later.undoes) > entry.id:
            continue  # it and the entries that it undid cancel out
        fields = differing & later.detail["after"].keys() if later.actor == USER else set()
        # Words that were kept from agents must not come back under a later release.
        if "text" in new and not is_creation and later.detail["after"].get("status") == "active":
            fields.add("status")
        if fields:
            what = changes.field_names(fields)
            raise TwiceshyError(
                tr(
                    f"Nothing was undone: entry {later.id} has since changed the {what} of "
                    f"{now.id}. Undo that first, with `twiceshy undo {later.id}`.",
                    f"没有撤销任何改动：第 {later.id} 条记录后来又改动了 {now.id} 的{what}。"
                    f"请先用 `twiceshy undo {later.id}` 撤销它。",
                )
            )
