"""The copies that `forget` names and leaves: what the loop pushed, and the pipeline's records."""

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from twiceshy.core.language import tr
from twiceshy.core.lessons import Lesson
from twiceshy.features.loop import queries
from twiceshy.features.loop.queries import State
from twiceshy.features.pipeline import reports
from twiceshy.features.pipeline.folder import OUTPUTS, Folder
from twiceshy.features.promotion.files import text_of
from twiceshy.lessons.projects import home_relative
from twiceshy.store import projects, traces
from twiceshy.store.traces import Phrases


def of_loop(db: sqlite3.Connection, ids: Collection[str]) -> list[str]:
    sent = (one for one in queries.every(db) if one.state is not State.WATCHING)
    return [
        tr(
            f"The loop proposed it in {where}. What was pushed stays in that repository and the "
            "loop's clone of it, and agents read a merged rule until you delete it there.",
            f"循环已在 {where} 中提议过它。已推送的内容会留在那个仓库和循环的克隆中；"
            "如果已经合并，在你到那里删除之前，智能体仍会读到。",
        )
        for where in sorted({one.url or one.branch for one in sent if one.lesson in ids})
    ]


def of_pipeline(db: sqlite3.Connection, found: Collection[Lesson], typed: str) -> list[str]:
    said = traces.said(db, found, typed)
    roots = projects.roots(db, {id for lesson in found for id in lesson.projects})
    folders = {Folder(Path(root).expanduser()) for root in roots}
    with suppress(OSError):  # the current folder may be gone
        folders.add(Folder.around(Path.cwd()))
    names = sorted(home_relative(str(file)) for one in folders for file in _holding(one, said))
    return [
        tr(
            f"{name}, a record of `twiceshy full`, holds these words too. Edit or delete it.",
            f"`twiceshy full` 的记录 {name} 中也有这些文字。请修改或删除。",
        )
        for name in names
    ]


def _holding(folder: Folder, said: Phrases) -> Iterator[Path]:
    with suppress(msgspec.DecodeError, RecursionError):
        if said.are_in(*traces.strings(msgspec.json.decode(text_of(str(folder.state_file))))):
            yield folder.state_file
    for name in reports.NAMES:
        for pattern in (name, f"earlier/*/{name}"):
            files = (folder.root / OUTPUTS).glob(pattern)
            yield from (file for file in files if said.are_in(text_of(str(file))))
