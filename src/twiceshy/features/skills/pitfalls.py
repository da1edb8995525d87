"""Find a lesson's words in the skills made from it, to erase them or to mark it as extracted."""

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import tr
from twiceshy.core.lessons import Lesson
from twiceshy.engine.trust import LESSONS
from twiceshy.features.skills import installed
from twiceshy.features.skills.change_plans import PATCH, SPLIT, once_each
from twiceshy.features.skills.text_patches import PITFALLS
from twiceshy.files import editor
from twiceshy.files.editor import Edit
from twiceshy.hosts import skill_document
from twiceshy.lessons.projects import home_relative
from twiceshy.store import journal, layouts, lessons, traces
from twiceshy.store.journal import SHARE
from twiceshy.store.traces import Phrases


def lines_of(skill: skill_document.Document, said: Phrases) -> list[str]:
    """Return the pitfalls that hold one of the phrases."""
    section = skill.section(*PITFALLS)
    lines = skill.content(section) if section else ()
    return [line for line in lines if line.startswith(("- ", "* ", "+ ")) and said.are_in(line)]


def plan_erasure(db: sqlite3.Connection, found: Collection[Lesson], typed: str) -> list[Edit]:
    said, edits = traces.said(db, found, typed), []
    for file in _written(db):
        with suppress(TwiceshyError):  # `may_remain` names it
            edits.append(editor.plan(file, partial(_without, said)))
    return once_each(edits)


def may_remain(db: sqlite3.Connection, found: Collection[Lesson], typed: str) -> list[str]:
    """Return a note for each skill that may still hold the words after erasure.

    Only pitfalls are erased. A step stays, because the other steps would mislead without it.
    """
    said, notes = traces.said(db, found, typed), []
    for file in _written(db):
        name = home_relative(str(file))
        try:
            if said.are_in(_without(said, editor.read(file).before)):
                notes.append(
                    tr(
                        f"{name} holds these words too, and not as a pitfall. Edit it by hand.",
                        f"{name} 的注意事项之外也有这些文字。请手动修改。",
                    )
                )
        except TwiceshyError as error:
            notes.append(tr(f"{error} It may hold the text.", f"{error}其中可能还留有这些内容。"))
    return notes


def _written(db: sqlite3.Connection) -> Iterator[Path]:
    """Yield the skill files that we wrote, with those split off and the shared copies."""
    actions = (installed.EXTRACT, PATCH, SPLIT, SHARE)
    files = {Path(one) for action in actions for one in journal.targets(db, action)}
    # Forgetting erases the journal entries that quote what is forgotten.
    files |= {Path(one).expanduser().resolve() for one in layouts.extracted(db).values()}
    for file in sorted(files):
        if file.suffix.lower() == ".md" and not file.parent.match(LESSONS):
            yield file


def _without(said: Phrases, text: str) -> str:
    lines = lines_of(skill_document.parse(text), said) if said.are_in(text) else []
    return "".join(one for one in text.splitlines(keepends=True) if one.rstrip("\r\n") not in lines)


def update_marks(db: sqlite3.Connection, files: Collection[Path]) -> None:
    """Update whether each extracted lesson is still in its skill.

    `files` are the real paths of the skill files that changed.
    """
    for id, path in layouts.extracted(db).items():
        file, known = Path(path).expanduser().resolve(), layouts.extraction_of(db, id)
        if known and file in files:
            state = layouts.INSTALLED if _has_lesson(db, file, id) else layouts.REMOVED
            layouts.extract(db, id, known._replace(state=state))


def _has_lesson(db: sqlite3.Connection, file: Path, id: str) -> bool:
    try:
        skill, lesson = skill_document.read(file), lessons.get(db, id)
    except (TwiceshyError, OSError):
        return False
    is_source = id in str(skill.metadata.get("lessons", "")).split()
    return is_source or bool(lesson and lines_of(skill, traces.said(db, [lesson])))
