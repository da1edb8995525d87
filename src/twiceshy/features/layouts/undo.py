"""Restores layouts' approvals and links on `undo`. Their files are restored elsewhere."""

import os
import sqlite3
from collections.abc import Sequence

from twiceshy.core.language import Wording
from twiceshy.engine.actor import USER
from twiceshy.engine.feature import Undoer
from twiceshy.files.editor import Edit
from twiceshy.store import journal, layouts


def _restore(db: sqlite3.Connection, entries: Sequence[journal.Entry], why: Wording) -> None:
    for entry in entries:
        if entry.is_of_layout:
            _restore_approval(db, entry, why)


def _restore_approval(db: sqlite3.Connection, entry: journal.Entry, why: Wording) -> None:
    is_used = not entry.detail["layout_used"]
    if record := layouts.record(db, entry.target):
        record.is_approved = is_used
        layouts.save(db, entry.target, record)
    detail = {"layout_used": is_used, "undoes": [entry.id]}
    journal.record(db, USER, journal.UNDO, entry.target, detail, reason=why)
    journal.mark_undone(db, [entry.id])


def _drop_links(
    db: sqlite3.Connection, entries: Sequence[journal.Entry], edits: Sequence[Edit]
) -> None:
    """Detach the links of entries that an undone migration removes from their files.

    Otherwise their removal would be read as a request to forget their lessons.
    """
    if not any(entry.action == "migrate" for entry in entries):
        return
    by_file = {str(edit.path): edit for edit in edits}
    for name in layouts.records(db):
        for link in layouts.links(db, folder=name):
            edit = by_file.get(os.path.normpath(os.path.expanduser(f"{name}/{link.file}")))
            mark = f"<!-- twiceshy:{link.key} "
            if edit and mark in edit.before and mark not in edit.after:
                layouts.link(db, [link._replace(file="")])


UNDOER = Undoer(files_restored=_drop_links, restore=_restore)
