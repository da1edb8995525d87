"""Rebuild the tiered layout's damaged `memory.md` from the store."""

import re
import sqlite3
import time
from collections.abc import Collection
from pathlib import Path

from twiceshy.core import textfile
from twiceshy.core.language import tr
from twiceshy.features.layouts import entries, storage
from twiceshy.features.layouts.formats.folder import MAX_BYTES, Folder
from twiceshy.features.layouts.formats.tiered import HOT
from twiceshy.features.layouts.locations import TIERED, Place
from twiceshy.store import layouts, lessons

_KEPT = f"{HOT}.damaged-"
_NOT_TEXT = re.compile(rb"[\x00-\x08\x0e-\x19\xff]")


def mend(
    db: sqlite3.Connection, place: Place, folder: Folder, changed: Collection[str]
) -> list[str]:
    links = layouts.links(db, folder=place.name, file=HOT) if HOT in changed else []
    if place.type != TIERED or not links or folder.is_readable(HOT) or not _is_damaged(folder):
        return []
    file, fresh = folder.path(HOT), place.open()
    kept = file.rename(file.with_name(_KEPT + time.strftime("%Y%m%d-%H%M%S")))
    found = filter(None, (lessons.get(db, link.lesson) for link in links))
    ours = {entries.entry_of(db, one, place) for one in found if entries.is_fit(db, one, place)}
    blocks = [(one, fresh.block(one)) for one in sorted(ours, key=lambda one: one.first_seen)]
    fresh.layout.insert(fresh, HOT, blocks)
    layouts.unlink(db, links)
    storage.save(place, fresh)
    return [
        tr(
            f"{file} was damaged, and has been rebuilt from the store. "
            f"The old one is kept as {kept}.",
            f"{file} 已损坏，现已根据数据库重建。原文件保留为 {kept}。",
        )
    ]


def damaged_copies(place: Place) -> list[Path]:
    return sorted(place.root.glob(f"{_KEPT}*"))


def _is_damaged(folder: Folder) -> bool:
    """Return whether `memory.md` holds binary junk. Text in another encoding is not damage."""
    file = folder.path(HOT)
    data = b"" if file.is_symlink() else textfile.read_bytes(file, MAX_BYTES) or b""
    return _NOT_TEXT.search(data) is not None
