"""Taking what is to be forgotten out of the skills' pitfalls and `lessons-learned.md`."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import tr
from twiceshy.engine.actor import USER
from twiceshy.engine.feature import Eraser, Forgotten, Preview
from twiceshy.engine.home import Home
from twiceshy.features.skills import lessons_file, pitfalls, shared_folder, skill_lessons
from twiceshy.files import editor
from twiceshy.files.editor import Edit
from twiceshy.store.erasure import FORGET
from twiceshy.store.traces import Phrases, Traces


def plan(gone: Traces) -> Iterator[Edit]:
    for file in _files():
        with suppress(TwiceshyError):  # `may_remain` names it
            if (edit := skill_lessons.planned(file, partial(_without, gone))).changes:
                yield edit


def _preview(_home: Home, db: sqlite3.Connection, gone: Forgotten) -> Preview:
    return Preview(
        [*pitfalls.plan_erasure(db, gone.lessons, gone.typed), *plan(gone.traces)],
        pitfalls.may_remain(db, gone.lessons, gone.typed) + may_remain(gone.traces),
    )


def _has_line(_home: Home, _db: sqlite3.Connection, words: str) -> bool:
    return any(plan(Traces(frozenset(), frozenset(), Phrases([words]))))


def _has_words(_home: Home, db: sqlite3.Connection, words: str) -> bool:
    return bool(pitfalls.plan_erasure(db, [], words) or pitfalls.may_remain(db, [], words))


def _erase(_home: Home, db: sqlite3.Connection, gone: Forgotten) -> None:
    """Edit the files without the journal, which would keep the words."""
    for edit in pitfalls.plan_erasure(db, gone.lessons, gone.typed):
        editor.apply(None, edit, USER, FORGET)
    without = partial(_without, gone.traces)
    for file in [edit.path for edit in plan(gone.traces)]:
        with shared_folder.locked(file):
            editor.apply(None, skill_lessons.planned(file, without), USER, FORGET)


def may_remain(gone: Traces) -> list[str]:
    notes = []
    for file in _files():
        with suppress(TwiceshyError):
            if not gone.phrases.are_in(_without(gone, skill_lessons.read(file).before)):
                continue
        notes.append(tr(f"Look in {file} too.", f"请再检查一下 {file}。"))
    return notes


def _files() -> list[Path]:
    """Find the lessons files, also where a pass without the XDG variables put them."""
    return list(dict.fromkeys([*shared_folder.files(), *shared_folder.files(usual=True)]))


def _without(gone: Traces, text: str) -> str:
    entries = lessons_file.entries(text)
    going = [one for one in entries if one.id in gone.ids or gone.phrases.are_in(one.text)]
    return lessons_file.without(text, going)


ERASER = Eraser(_preview, erase=_erase, has_line=_has_line, has_words=_has_words)
