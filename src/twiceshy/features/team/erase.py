"""Forget a shared lesson: delete its unsent files, and leave those that the team already has."""

import sqlite3
from collections.abc import Collection, Iterator
from pathlib import Path

from twiceshy.core.language import tr
from twiceshy.core.lessons import Lesson
from twiceshy.engine.feature import Eraser, Forgotten, Preview
from twiceshy.engine.home import Home
from twiceshy.features.team import shared_lessons
from twiceshy.features.team.repository import Repository
from twiceshy.lessons.projects import home_relative


def _preview(home: Home, db: sqlite3.Connection, gone: Forgotten) -> Preview:
    names = (
        home_relative(str(f)) for f in _files(home, db, gone.lessons) if not _is_unsent(home, f)
    )
    notes = [
        tr(
            f"{name} is your team's, so it stays, and is never taken in again. To take it from "
            "everyone, delete it in its repository; git's history keeps it even then.",
            f"{name} 属于你的团队，所以会保留，但不会再被读入。"
            "要让所有人都不再收到它，请在它所在的仓库中删除，但 git 的历史记录中仍会留有它。",
        )
        for name in names
    ]
    return Preview(may_remain=notes)


def _erase_unsent(home: Home, db: sqlite3.Connection, gone: Forgotten) -> None:
    for file in list(_files(home, db, gone.lessons)):
        if _is_unsent(home, file):
            file.unlink(missing_ok=True)


def _files(home: Home, db: sqlite3.Connection, found: Collection[Lesson]) -> Iterator[Path]:
    for lesson in found:
        for _, files in shared_lessons.shared_in(home, db, lesson, None):
            yield from (file.path for file in files)


def _is_unsent(home: Home, file: Path) -> bool:
    return file.is_relative_to(Repository(home.folder, "").outbox)


ERASER = Eraser(_preview, erase=_erase_unsent)
