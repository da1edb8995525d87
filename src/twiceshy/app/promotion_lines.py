"""Keeping the lines that we wrote in step with their lessons."""

import dataclasses
import hashlib
import os
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from twiceshy.app import faults
from twiceshy.app.home import Home
from twiceshy.app.promotion_privacy import why_personal, why_unsafe
from twiceshy.app.promotion_survey import Survey
from twiceshy.core.config import Config
from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import Wording
from twiceshy.core.lessons import Decision, Lesson, Promoted, Scope, Status
from twiceshy.files import editor
from twiceshy.files.editor import Edit
from twiceshy.files.splices import between
from twiceshy.hook.places import ANY, DOMAIN
from twiceshy.memory import blocks, brief, places
from twiceshy.memory.blocks import Entry
from twiceshy.memory.due import DEMOTE, PROMOTE
from twiceshy.safety import threats
from twiceshy.store import blocks as known
from twiceshy.store import journal, lessons
from twiceshy.store.database import transaction

_NO_LONGER = Wording("the lesson no longer belongs there", "这条经验已不该留在那里")
_CHANGED = Wording("the lesson has changed", "这条经验有了变化")
_FORGOTTEN = Wording("the lesson was forgotten", "这条经验已被忘掉")


def line_of(lesson: Lesson) -> Wording:
    text = brief.told(lesson)
    if lesson.scope is Scope.DOMAIN and lesson.domain != places.COMMUNICATION:
        domain = lesson.domain
        text = Wording(f"In {domain} work: {text.en}", f"在 {domain} 相关的工作中：{text.zh}")
    return text.map(lambda words: f"- [{lesson.id}] {threats.defuse(words)}")


def hashed(line: str) -> str:
    return hashlib.sha256(line.partition("]")[2].encode(errors="replace")).hexdigest()[:12]


def is_outdated(entry: Entry, lesson: Lesson, record: Promoted) -> bool:
    """It is still as we wrote it, but the lesson now has other words."""
    line = line_of(lesson)
    return hashed(entry.text) == record.line and record.line not in map(hashed, (line.en, line.zh))


def belongs(lesson: Lesson, record: Promoted) -> bool:
    barred = places.barred(lesson)
    is_overruled = any(
        not record.project or place in (record.project, ANY) or place.startswith(DOMAIN)
        for place in barred
    )
    is_in_scope = lesson.scope is not Scope.PROJECT or record.project in lesson.projects
    return lesson.status is Status.ACTIVE and not is_overruled and (is_in_scope or record.is_chosen)


def read(file: str) -> Edit:
    return editor.read(Path(os.path.expanduser(file)))


def changed(edit: Edit, text: str) -> Edit:
    return edit.then(between(edit.after, text))


def with_record(lesson: Lesson, file: str, record: Promoted | None) -> Lesson:
    others = (one for one in lesson.promoted_to if one.file != file)
    return replace(lesson, promoted_to=(*others, *filter(None, [record])))


def keep_in_step(home: Home, db: sqlite3.Connection, *, daily: bool = False) -> list[str]:
    """Returns the problems, which `status` shows too: nobody may be watching."""
    stamp, config, survey, problems = known.stamp(db), home.load_config().config, Survey(), []
    for file, made in _files(db).items():
        try:
            _Mender(db, config, survey, file, daily=daily).mend(made)
        except TwiceshyError as error:
            faults.record(home, error)
            problems.append(str(error))
    known.mark_in_step(db, stamp)
    return problems


def plan_take_out(db: sqlite3.Connection, lesson: Lesson) -> list[Edit]:
    """Its line in every file, reworded or not. Raises if a file that may hold it is unreadable."""
    edits, own = [], {record.file for record in lesson.promoted_to}
    for file, made in _files(db).items():
        try:
            edit = read(file)
            found = {e: "" for e, one in _entries(db, edit, file) if one.id == lesson.id}
        except TwiceshyError:
            if file in own:
                raise
            continue
        if found:
            edits.append(_rewritten(edit, found, file, made))
    return edits


def take_out(db: sqlite3.Connection, lesson: Lesson) -> list[Path]:
    """For forgetting: call it while the lesson is stored. The journal then holds the old line."""
    edits = plan_take_out(db, lesson)
    for edit in edits:
        editor.apply(db, edit, journal.current_actor(), DEMOTE, _FORGOTTEN)
    return [edit.path for edit in edits]


def _files(db: sqlite3.Connection) -> dict[str, int | None]:
    named = (record.file for lesson in known.promoted(db) for record in lesson.promoted_to)
    return dict.fromkeys(named) | known.files(db)


def _entries(db: sqlite3.Connection, edit: Edit, file: str) -> Iterator[tuple[Entry, Lesson]]:
    """A line with an id that we do not know is a colleague's."""
    for entry in blocks.entries(edit.before, file):
        if lesson := lessons.get(db, entry.id):
            yield entry, lesson


def _rewritten(edit: Edit, lines: dict[Entry, str], file: str, folders_made: int | None) -> Edit:
    edit = changed(edit, blocks.rewritten(edit.before, lines, file))
    if folders_made is None or edit.after.strip():
        return edit
    folders = tuple(edit.real_path.parents[:folders_made])
    return dataclasses.replace(changed(edit, ""), exists=False, our_folders=folders)


class _Mender:
    def __init__(
        self, db: sqlite3.Connection, config: Config, survey: Survey, file: str, *, daily: bool
    ) -> None:
        self._db, self._config, self._survey, self._file = db, config, survey, file
        self._daily = daily
        self._edit = read(file)

    def mend(self, folders_made: int | None) -> None:
        db, file = self._db, self._file
        found = list(_entries(db, self._edit, file))
        present = {entry.id for entry, _ in found}
        lines: dict[Entry, str] = {}
        records: dict[str, Promoted | None] = {}
        for entry, lesson in found:
            record = next((one for one in lesson.promoted_to if one.file == file), None)
            if entry.id != lesson.id and lesson.id in present:  # merged, and here twice
                lines[entry] = ""
            elif change := self._change(entry, lesson, record or Promoted(file, "", "", True)):
                lines[entry], records[lesson.id] = change
                present.add(lesson.id)
        if not lines:
            return
        action, why = (PROMOTE, _CHANGED) if any(lines.values()) else (DEMOTE, _NO_LONGER)
        with journal.operation(journal.ITSELF):
            edit = _rewritten(self._edit, lines, file, folders_made)
            editor.apply(db, edit, journal.current_actor(), action, why)
            with transaction(db):
                for id, record in records.items():
                    if stored := lessons.get(db, id):
                        step = (PROMOTE, _CHANGED) if record else (DEMOTE, _NO_LONGER)
                        lessons.save(db, with_record(stored, file, record), *step)

    def _change(
        self, entry: Entry, lesson: Lesson, record: Promoted
    ) -> tuple[str, Promoted | None] | None:
        """The new line and its record; or None to leave it."""
        is_old = is_outdated(entry, lesson, record)
        if not belongs(lesson, record) or self._is_exposed(lesson, record, is_old=is_old):
            return None if self._was_put_back(lesson) else ("", None)
        if entry.id != lesson.id:
            return entry.text.replace(entry.id, lesson.id, 1), record
        # A decided lesson changes its words only by the user's hand. For the others, we ask.
        may_write = self._config.autonomy == "auto" or lesson.decision is not Decision.NONE
        if not (is_old and may_write) or self._was_put_back(lesson):
            return None
        line = str(line_of(lesson))
        try:
            self._survey.check(_rewritten(self._edit, {entry: line}, self._file, None))
        except TwiceshyError:
            return "", None
        if why_unsafe(lesson, self._config):
            return "", None
        return line, replace(record, line=hashed(line))

    def _is_exposed(self, lesson: Lesson, record: Promoted, *, is_old: bool) -> bool:
        """Its new words may be personal, or git may have stopped ignoring the file."""
        is_worth_asking = is_old or (self._daily and not record.is_chosen)
        is_personal = is_worth_asking and why_personal(self._db, lesson)
        return bool(is_personal) and self._survey.is_shared(self._edit.path)

    def _was_put_back(self, lesson: Lesson) -> bool:
        """Did the user undo our last change to this line, with nothing new about it since?"""
        for entry in journal.entries(self._db, lesson.id):
            after = entry.detail.get("after") or {}
            if entry.action in (PROMOTE, DEMOTE) and "promoted_to" in after:
                left = {(one["file"], one["line"]) for one in after["promoted_to"]}
                now = {(one.file, one.line) for one in lesson.promoted_to}
                return any(file == self._file for file, _ in now - left)
            if not after.keys().isdisjoint(("status", "overruled", "scope", "text")):
                break
        return False
