"""Reading what people and other tools did to a layout's files."""

import contextlib
import sqlite3
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

from twiceshy.core.language import tr
from twiceshy.features.layouts import entries, twins
from twiceshy.features.layouts.formats.base import Entry, Found, Problem
from twiceshy.features.layouts.formats.folder import Folder
from twiceshy.features.layouts.intake import Intake
from twiceshy.features.layouts.locations import Place, shown
from twiceshy.store import layouts, lessons, proposals
from twiceshy.store.layouts import Link

MOST_SECONDS = 3.0  # for new and changed entries, since the pass's lock is held meanwhile


@dataclass
class Read:
    entries: int = 0
    added: list[str] = field(default_factory=list)
    changed: set[str] = field(default_factory=set)
    lessons: dict[str, Entry] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    unfinished: set[str] = field(default_factory=set)  # files with entries that time ran out for


@dataclass
class Reader:
    """Reads a layout's new, edited and deleted entries into the store. Use it in a transaction."""

    db: sqlite3.Connection
    place: Place
    folder: Folder
    is_approved: bool
    is_followed: bool = True  # and not only imported, so that a deletion means something
    _spent: float = 0

    @cached_property
    def _intake(self) -> Intake:
        place = self.place
        is_obeyed = self.is_approved and not place.awaits_trust
        return Intake(self.db, place, is_obeyed=is_obeyed)

    @cached_property
    def _learned(self) -> twins.Learned:
        return twins.Learned(self.db, self.place.project)

    def read(self, files: Collection[str]) -> Read:
        """Read these files into the store. An unreadable file's entries do not count as deleted."""
        read, keys = Read(), set()
        read.problems = [problem for file in files for problem in self.folder.problems(file)]
        readable = list(filter(self.folder.is_readable, files))
        for found in (one for file in readable for one in self.folder.entries(file)):
            keys.add(found.key)
            if self._is_out_of_time():
                self._put_off(found, read)
                continue
            read.entries += 1
            if link := self._read(found):
                layouts.link(self.db, [link])
                read.lessons[link.lesson] = found.entry
        for file in readable:
            there = layouts.links(self.db, folder=self.place.name, file=file)
            for link in (one for one in there if one.key not in keys):
                self._deleted(link)
        if "_intake" in vars(self):
            self._intake.finish()
            read.added, read.changed = self._intake.added, self._intake.changed
        return read

    def _is_out_of_time(self) -> bool:
        """Return whether the time limit is spent. A trusted import by the user has no limit."""
        return self._spent > MOST_SECONDS and (self.is_followed or self.place.awaits_trust)

    def _put_off(self, found: Found, read: Read) -> None:
        if found.file not in read.unfinished:
            read.unfinished.add(found.file)
            why = tr(
                "time ran out before this entry; import the folder again to read on from here",
                "读到这个条目之前时间已用完；再导入一次即可从这里继续",
            )
            read.problems.append(Problem(found.file, found.line, why))

    def _read(self, found: Found) -> Link | None:
        """Read one entry, and return its link to a lesson, if any.

        Unchanged entries do not count against the time limit, so each reading gets further.
        """
        seen, start = entries.checksums(found.entry), time.monotonic()
        link = next(iter(layouts.links(self.db, folder=self.place.name, key=found.key)), None)
        updated = self._known(found, link, seen) if link else self._new(found, seen)
        if updated and (link is None or link.seen != seen):
            self._spent += time.monotonic() - start
        return updated

    def _known(self, found: Found, link: Link, seen: bytes) -> Link:
        db, entry = self.db, found.entry
        lesson, given = lessons.get(db, link.lesson), link.given
        if not link.file:
            self._withdraw(link)
        if lesson and (fields := entries.differing(link.seen, seen)):
            was = self._given(link.lesson)
            self._intake.edited(lesson, entry, fields, f"{self._cited(found.file)}:{found.line}")
            # The lesson now says what the entry does, in other words that must not be written back.
            given = entries.mixed(
                given,
                now := self._given(link.lesson),
                entries.differing(was, now) & {"text", "state"},
            )
        if lesson and entry.id != link.lesson:  # not one that this store wrote
            self._intake.activate(lesson.id, entry)
        return link._replace(file=found.file, line=found.line, seen=seen, given=given)

    def _new(self, found: Found, seen: bytes) -> Link | None:
        entry = found.entry
        link = Link(self.place.name, found.key, entry.id, found.file, found.line, seen, b"")
        if lesson := lessons.get(self.db, entry.id):
            # Ours, from a migration or an earlier store. The lesson may have changed since.
            ours = entries.entry_of(self.db, lesson, self.place)
            blank = entries.checksums(Entry(kind=ours.kind, text=""))
            given = entries.checksums(ours)
            layouts.touch(self.db, lesson.id)
            # A migration carries the source's priority, and a heading may show the kind.
            due = entries.differing(given, blank) - {"priority", "title"}
            return link._replace(given=entries.mixed(given, seen, due))
        # A store that was restored may learn it again, and must not have a copy of it by then.
        if entry.id and self.place.is_own:
            return link
        if self.is_followed and not entry.id and self._learned.has(entry):
            return None
        lesson = self._intake.new(entry, self._modified(found.file))
        if lesson is None:
            return None
        self._intake.activate(lesson.id, entry)
        return link._replace(lesson=lesson.id, given=self._given(lesson.id))

    def _deleted(self, link: Link) -> None:
        db, lesson = self.db, lessons.get(self.db, link.lesson)
        others = layouts.links(db, folder=link.folder, lesson=lesson.id) if lesson else []
        if not lesson or not self.is_followed or any(o.file and o.key != link.key for o in others):
            layouts.unlink(db, [link])
            return
        layouts.link(db, [link._replace(file="")])
        if self.is_approved and lesson.id == link.lesson:
            proposals.add(db, "forget", lesson.id, deleted=self._cited(link.file))

    def _withdraw(self, link: Link) -> None:
        """Drop the proposal to forget an entry that has reappeared, as after a branch switch."""
        for proposal in proposals.every(self.db):
            if proposal.lesson == link.lesson and "deleted" in proposal.detail:
                proposals.remove(self.db, proposal.id)

    def _given(self, id: str) -> bytes:
        lesson = lessons.get(self.db, id)
        return entries.checksums(entries.entry_of(self.db, lesson, self.place)) if lesson else b""

    def _cited(self, file: str) -> str:
        return shown(self.folder.path(file))

    def _modified(self, file: str) -> float:
        with contextlib.suppress(OSError):
            return self.folder.path(file).stat().st_mtime
        return time.time()
