"""Taking what is to be forgotten out of every skill's `lessons-learned.md`."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import tr
from twiceshy.engine.actor import USER
from twiceshy.features.skills import lessons_file, shared_folder, skill_lessons
from twiceshy.files import editor
from twiceshy.files.editor import Edit
from twiceshy.store.erasure import FORGET
from twiceshy.store.traces import Phrases, Traces


def plan(gone: Traces) -> Iterator[Edit]:
    for file in _files():
        with suppress(TwiceshyError):  # `may_remain` names it
            if (edit := skill_lessons.planned(file, partial(_without, gone))).changes:
                yield edit


def holds(typed: str) -> bool:
    return any(plan(Traces(frozenset(), frozenset(), Phrases([typed]))))


def erase(gone: Traces) -> None:
    """Not through the journal, which would keep the words."""
    for file in [edit.path for edit in plan(gone)]:
        with shared_folder.locked(file):
            editor.apply(None, skill_lessons.planned(file, partial(_without, gone)), USER, FORGET)


def may_remain(gone: Traces) -> list[str]:
    notes = []
    for file in _files():
        with suppress(TwiceshyError):
            if not gone.phrases.are_in(_without(gone, skill_lessons.read(file).before)):
                continue
        notes.append(tr(f"Look in {file} too.", f"请再检查一下 {file}。"))
    return notes


def _files() -> list[Path]:
    """A pass that a host started may not have had the user's XDG variables."""
    return list(dict.fromkeys([*shared_folder.files(), *shared_folder.files(usual=True)]))


def _without(gone: Traces, text: str) -> str:
    entries = lessons_file.entries(text)
    going = [one for one in entries if one.id in gone.ids or gone.phrases.are_in(one.text)]
    return lessons_file.without(text, going)
