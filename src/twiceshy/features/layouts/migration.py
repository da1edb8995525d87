"""Copying lessons from one layout to another. The target is only added to."""

import sqlite3
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from twiceshy.core.errors import TwiceshyError, UsageError
from twiceshy.core.language import tr
from twiceshy.core.lessons import Scope, Status
from twiceshy.engine import trust
from twiceshy.engine.autonomy import Risk
from twiceshy.engine.home import Home
from twiceshy.engine.operation import Rehearsed
from twiceshy.engine.reports.views import Json
from twiceshy.features.layouts import entries, importer, locations, storage
from twiceshy.features.layouts.formats.base import Entry
from twiceshy.features.layouts.formats.folder import Folder
from twiceshy.features.layouts.locations import DOTLEARNINGS, Place
from twiceshy.features.layouts.reader import Read, Reader
from twiceshy.store import layouts, lessons
from twiceshy.store.database import is_real, transaction


@dataclass
class Migrate(Rehearsed):
    """Copy lessons between layouts: those of the project that `here` is in, or the main ones."""

    source: str
    target: str
    here: Path
    risk, command, waits_for_pass = Risk.USER_ONLY, "migrate", True
    agent_may_preview = True

    def change(self, home: Home, db: sqlite3.Connection) -> Json:
        if self.source == self.target:
            raise UsageError(
                tr(
                    "--from and --to must name two layouts.",
                    "--from 和 --to 必须是两种不同的布局。",
                )
            )
        return _migrate(home, db, self.source, self.target, self.here)


def _migrate(home: Home, db: sqlite3.Connection, source: str, target: str, here: Path) -> Json:
    old, new = _place(home, db, source, here), _place(home, db, target, here, is_target=True)
    is_kept_up = old.is_backend and not old.top
    if not old.root.is_dir() and not is_kept_up:
        raise TwiceshyError(
            tr(
                f"There is no {source} layout here, nor at {old.name}. Run this in its project.",
                f"这里和 {old.name} 都没有 {source} 布局。请在它所在的项目中运行。",
            )
        )
    folder = new.open()
    with transaction(db):
        read, there = _read(db, old, old.open()), _read(db, new, folder)
    # What the next pass would write to the source counts as being there.
    due = [one.id for one in lessons.every(db) if is_kept_up and entries.is_worth_writing(one, old)]
    blocks, left = {}, Counter[str]()
    for id in dict.fromkeys([*read.lessons, *due]):
        if not (lesson := lessons.get(db, id)):
            continue
        is_noise = old.is_own and lesson.status is Status.CANDIDATE and not new.is_own
        if is_noise and not entries.is_worth_writing(lesson, new):
            left["candidates"] += 1
        elif lesson.id in there.lessons:
            left["already_there"] += 1
        elif new.project and lesson.scope is Scope.PROJECT and not entries.is_of(lesson, new):
            left["other_projects"] += 1
        elif not entries.is_fit(db, lesson, new):
            left["withheld"] += 1
        else:
            entry = _carried(entries.entry_of(db, lesson, new), read.lessons.get(id))
            blocks[lesson.id] = (entry, folder.block(entry))
    folder.add(list(blocks.values()))
    if not new.root.exists():
        folder.layout.tidy(folder, time.time())
    report = {
        "from": old.name,
        "to": new.name,
        "copied": len(blocks),
        **{
            name: left[name]
            for name in ("already_there", "candidates", "other_projects", "withheld")
        },
        "files": [str(edit.path) for edit in folder.changed().values()],
        "is_backend": new.is_backend,
        "is_ignored": bool(blocks and storage.ignoring(new)),
        "problems": importer.problems(old, read),
    }
    if is_real(db):
        importer.approve(db, new)
        record = new.record(db)
        record.is_written = True
        layouts.save(db, new.name, record)
        storage.save(new, folder, db)
    return report


def _place(
    home: Home, db: sqlite3.Connection, type: str, here: Path, *, is_target: bool = False
) -> Place:
    top = trust.checkout_of(here) or here
    config = home.load_config(top).config
    place = locations.in_project(home, config, type, top, "")
    if not (
        place.root.is_dir() or (is_target and (type == DOTLEARNINGS or locations.is_wanted(place)))
    ):
        return locations.main(home, config, type)
    place.project = importer.project_of(db, place)
    return place


def _read(db: sqlite3.Connection, place: Place, folder: Folder) -> Read:
    is_approved = place.record(db).is_approved or (place.is_backend and not place.top)
    return Reader(db, place, folder, is_approved, is_followed=False).read(folder.files())


def _carried(ours: Entry, theirs: Entry | None) -> Entry:
    """Return our entry with the state, priority and confirmation of another tool's entry.

    A lesson does not keep those, so a migration would lose them.
    """
    if theirs is None or theirs.id or ours.is_closed:
        return ours
    confirmed = ours.confirmed or theirs.confirmed
    return replace(ours, state=theirs.state, priority=theirs.priority, confirmed=confirmed)
