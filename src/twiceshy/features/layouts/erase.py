"""Erase forgotten lessons from every layout that twiceshy has written to."""

import sqlite3
from collections.abc import Callable, Iterator

from twiceshy.core.language import tr
from twiceshy.engine.feature import Eraser, Forgotten, Preview
from twiceshy.engine.home import Home
from twiceshy.features.layouts import locations, repair, storage, writer
from twiceshy.features.layouts.formats import LAYOUTS
from twiceshy.features.layouts.formats.folder import Folder
from twiceshy.features.layouts.locations import Place
from twiceshy.store import layouts
from twiceshy.store.traces import Traces


def plan(home: Home, db: sqlite3.Connection, gone: Traces) -> Iterator[tuple[Place, Folder]]:
    for place in _written(home, db):
        folder = place.open()
        keys = {
            one.key for id in gone.ids for one in layouts.links(db, folder=place.name, lesson=id)
        }
        every = []
        for file in filter(folder.is_readable, folder.files()):
            text, found = folder.text(file), folder.entries(file)
            going = [one for one in found if one.key in keys or one.entry.id in gone.ids]
            if gone.phrases.are_in(text):  # a copy that was made by hand, or a lesson lost since
                going += [o for o in found if gone.phrases.are_in(o.entry.text) and o not in going]
            folder.change(file, [(*one.span, "") for one in going])
            every += going
        writer.drop_stubs(folder, every)
        yield place, folder


def may_remain(place: Place, folder: Folder) -> list[str]:
    unread = [folder.path(file) for file in folder.files() if not folder.is_readable(file)]
    notes = [
        tr(
            f"{file} cannot be read, and may still hold the text.",
            f"无法读取 {file}，其中可能还留有这些内容。",
        )
        for file in (*unread, *repair.damaged_copies(place))
    ]
    if folder.changed() and place.is_tracked:
        notes.append(
            tr(
                f"git tracks {place.name}. If the entry was committed, it remains in the history.",
                f"{place.name} 已被 git 跟踪。如果那个条目提交过，它会留在历史记录中。",
            )
        )
    return notes


def _preview(home: Home, db: sqlite3.Connection, gone: Forgotten) -> Preview:
    copies = list(plan(home, db, gone.traces))
    theirs = (folder for place, folder in copies if not place.is_own)
    return Preview(
        [edit for folder in theirs for edit in folder.changed().values()],
        [note for copy in copies for note in may_remain(*copy)],
    )


def _erase(home: Home, db: sqlite3.Connection, gone: Forgotten) -> None:
    for place, folder in plan(home, db, gone.traces):
        storage.save(place, folder)


def rewrite_ours(home: Home, db: sqlite3.Connection, rewrite: Callable[[str], str]) -> None:
    """Rewrite the entries that twiceshy wrote, and leave all others alone."""
    for place in _written(home, db):
        folder = place.open()
        for file in filter(folder.is_readable, folder.files()):
            text = folder.text(file)
            blocks = (
                (one.span, text[slice(*one.span)]) for one in folder.entries(file) if one.entry.id
            )
            folder.change(
                file, [(*span, new) for span, old in blocks if (new := rewrite(old)) != old]
            )
        storage.save(place, folder)


def _written(home: Home, db: sqlite3.Connection) -> list[Place]:
    """Return the layouts that twiceshy has written to.

    Those in the data folder are always included, since a restored store may not know of them.
    """
    config = home.load_config().config
    own = (one for one in (locations.main(home, config, type) for type in LAYOUTS) if one.is_own)
    known = layouts.records(db).items()
    written = (
        locations.of_record(home, config, name, one) for name, one in known if one.is_written
    )
    return list({one.name: one for one in (*own, *written)}.values())


ERASER = Eraser(_preview, erase=_erase)
