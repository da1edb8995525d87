"""Finding a lesson's words in the skills that were made from it, and erasing them."""

import sqlite3
from collections.abc import Collection
from functools import partial
from pathlib import Path

from twiceshy.app.skills import installed
from twiceshy.app.skills.changing import once_each
from twiceshy.app.skills.installed import Skill
from twiceshy.core.language import tr
from twiceshy.core.lessons import Lesson
from twiceshy.files import editor
from twiceshy.files.editor import Edit
from twiceshy.safety.threats import defuse
from twiceshy.skills.patching import PITFALLS
from twiceshy.store import layouts
from twiceshy.store.traces import Phrases


def lines_of(skill: Skill, found: Collection[Lesson], typed: str = "") -> list[str]:
    """The pitfalls that state one of these lessons, or hold the typed words."""
    said = Phrases([typed, *(defuse(text) for one in found for text in (one.text.en, one.text.zh))])
    section = skill.document.section(*PITFALLS)
    lines = skill.document.content(section) if section else ()
    return [line for line in lines if line.startswith(("- ", "* ", "+ ")) and said.are_in(line)]


def plan_erasure(db: sqlite3.Connection, found: Collection[Lesson], typed: str) -> list[Edit]:
    return once_each(
        [
            editor.plan(file, partial(_without, lines_of(skill, found, typed)))
            for skill in _written_to(db, found)
            for file in skill.files
        ]
    )


def may_remain(db: sqlite3.Connection, typed: str) -> list[str]:
    """A step is not taken out, since the steps around it would then mislead."""
    words = Phrases([typed])
    return [
        tr(
            f"The skill {skill.name} holds these words too: `twiceshy skill edit {skill.name}`.",
            f"技能 {skill.name} 中也有这些文字：`twiceshy skill edit {skill.name}`。",
        )
        for skill in installed.generated(db)
        if words.are_in(_without(lines_of(skill, (), typed), skill.document.text))
    ]


def _written_to(db: sqlite3.Connection, found: Collection[Lesson]) -> list[Skill]:
    extracted = layouts.extracted(db)
    paths = {Path(extracted[one.id]).expanduser() for one in found if one.id in extracted}
    patched = [installed.named(db, str(path), Path()) for path in sorted(paths) if path.exists()]
    return [*installed.generated(db), *patched]


def _without(lines: Collection[str], text: str) -> str:
    return "".join(one for one in text.splitlines(keepends=True) if one.rstrip("\r\n") not in lines)
