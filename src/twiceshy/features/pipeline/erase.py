"""Tells `forget` which pipeline records hold the words. It only names them, and edits none."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from twiceshy.core.language import tr
from twiceshy.engine.feature import Eraser, Forgotten, Preview
from twiceshy.engine.home import Home
from twiceshy.features.pipeline import reports
from twiceshy.features.pipeline.folder import OUTPUTS, Folder
from twiceshy.features.promotion.files import text_of
from twiceshy.lessons.projects import home_relative
from twiceshy.store import projects, traces
from twiceshy.store.traces import Phrases


def _preview(_home: Home, db: sqlite3.Connection, gone: Forgotten) -> Preview:
    said = traces.said(db, gone.lessons, gone.typed)
    roots = projects.roots(db, {id for lesson in gone.lessons for id in lesson.projects})
    folders = {Folder(Path(root).expanduser()) for root in roots}
    with suppress(OSError):  # the current folder may be gone
        folders.add(Folder.around(Path.cwd()))
    names = sorted(home_relative(str(file)) for one in folders for file in _holding(one, said))
    notes = [
        tr(
            f"{name}, a record of `twiceshy full`, holds these words too. Edit or delete it.",
            f"`twiceshy full` 的记录 {name} 中也有这些文字。请修改或删除。",
        )
        for name in names
    ]
    return Preview(may_remain=notes)


def _holding(folder: Folder, said: Phrases) -> Iterator[Path]:
    with suppress(msgspec.DecodeError, RecursionError):
        if said.are_in(*traces.strings(msgspec.json.decode(text_of(str(folder.state_file))))):
            yield folder.state_file
    for name in reports.NAMES:
        for pattern in (name, f"earlier/*/{name}"):
            files = (folder.root / OUTPUTS).glob(pattern)
            yield from (file for file in files if said.are_in(text_of(str(file))))


ERASER = Eraser(_preview)
