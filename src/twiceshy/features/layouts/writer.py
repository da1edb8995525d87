"""Bringing a layout's entries up to date with their lessons. Nothing here touches the disk."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from twiceshy.core.lessons import Lesson, Status
from twiceshy.features.layouts import entries
from twiceshy.features.layouts.formats import markdown
from twiceshy.features.layouts.formats.base import Entry, Found, State
from twiceshy.features.layouts.formats.folder import Change, Folder, applied
from twiceshy.features.layouts.locations import OUTPUTS, Place
from twiceshy.store import layouts
from twiceshy.store.layouts import Link

_STANDING = {"state", "confirmed", "promoted_to", "skill", "count", "last_seen"}
_SHELVING = {"state", "tier", "place", "archived", "kind"}
_ITS_OWN = {"id", "name", "first_seen"}


@dataclass
class Writer:
    db: sqlite3.Connection
    place: Place
    folder: Folder
    given: dict[str, bytes] = field(default_factory=dict)  # by key, for the links
    _changes: dict[str, list[Change]] = field(default_factory=lambda: defaultdict(list))
    _blocks: list[tuple[Entry, str]] = field(default_factory=list)
    _found: dict[str, dict[str, Found]] = field(default_factory=dict)
    _stale_stubs: list[Found] = field(default_factory=list)
    _promoted: list[Entry] = field(default_factory=list)
    _extracted: list[Entry] = field(default_factory=list)

    def add(self, entry: Entry) -> None:
        self.given[entry.id] = entries.checksums(entry)
        self._blocks.append((entry, self.folder.block(entry)))
        self._note(entry, entries.FIELDS)

    def update(self, link: Link, lesson: Lesson) -> None:
        """Update a linked entry with the fields that changed in its lesson.

        A field that somebody else has reworded is left alone.
        """
        ours = entries.entry_of(self.db, lesson, self.place)
        if lesson.id != link.lesson:  # it was merged into that one
            ours = replace(ours, id=link.lesson, state=State.RESOLVED)
        given = entries.checksums(ours)
        fields = entries.differing(link.given, given) - _ITS_OWN
        if not fields or not (found := self._find(link)) or not self._may_tell(lesson):
            return
        if lesson.id != link.lesson:
            fields &= {"state"}
        elif found.entry.id == lesson.id and entries.is_fit(self.db, lesson, self.place):
            theirs = entries.differing(link.given or link.seen, link.seen)
            fields -= theirs - _STANDING - _SHELVING - {"text"}
        else:
            is_reworded = lesson.edited and entries.is_fit(self.db, lesson, self.place)
            fields &= _STANDING | ({"text"} if is_reworded else set())
            fields |= {"archived"} if ours.is_closed or found.entry.archived else set()
        entry = replace(found.entry, **{name: getattr(ours, name) for name in fields})
        entry = replace(entry, id=entry.id or lesson.id) if "text" in fields else entry
        entry = replace(entry, count=max(entry.count, found.entry.count))
        self.given[link.key] = self.given[entry.id or link.key] = given
        self._note(ours, fields)
        patches = self.folder.patches(found, entry)
        if self._is_moving(found, entry, fields):
            self._move(found, entry, patches)
        else:
            self._changes[found.file] += patches

    def finish(self, now: float) -> None:
        for file, changes in self._changes.items():
            self.folder.change(file, changes)
        self.folder.add(self._blocks)
        drop_stubs(self.folder, self._stale_stubs)
        if not self.place.is_tracked:  # upkeep never takes a line from a teammate
            self.folder.layout.tidy(self.folder, now)
        if self.place.type == OUTPUTS:
            self._log(markdown.local(now, "%Y-%m-%d %H:%M:%S"))

    def _find(self, link: Link) -> Found | None:
        if link.file not in self._found:
            self._found[link.file] = {one.key: one for one in self.folder.entries(link.file)}
        return self._found[link.file].get(link.key)

    def _may_tell(self, lesson: Lesson) -> bool:
        """Return whether the lesson's state may be written to this layout.

        An automatic retirement is kept out of a shared one: the lesson may hold for a teammate.
        """
        is_by_itself = lesson.overruled or lesson.outcomes.ending or not lesson.closed_at
        return not (self.place.is_shared and lesson.status is Status.RETIRED and is_by_itself)

    def _is_moving(self, found: Found, entry: Entry, fields: set[str]) -> bool:
        if not fields & _SHELVING or self.place.is_tracked or not found.pieces:
            return False
        before, after = (self.folder.layout.file_for(e, self.folder) for e in (found.entry, entry))
        return after not in (before, found.file)

    def _move(self, found: Found, entry: Entry, patches: Sequence[Change]) -> None:
        folder, (start, end) = self.folder, found.span
        block = folder.text(found.file)[start:end]
        if block.splitlines() == folder.block(found.entry).splitlines():
            block = folder.block(entry)
        else:
            block = applied(block, [(a - start, b - start, new) for a, b, new in patches])
        stub = folder.layout.stub(entry, folder.layout.file_for(entry, folder))
        self._changes[found.file].append((start, end, "" if found.entry.archived else stub))
        self._blocks.append((entry, block.rstrip("\r\n") + "\n"))
        self._stale_stubs.append(found)

    def _note(self, entry: Entry, fields: Iterable[str]) -> None:
        self._promoted += [entry] * bool(entry.promoted_to and "promoted_to" in fields)
        self._extracted += [entry] * ("skill" in fields)

    def _log(self, at: str) -> None:
        """Append to the promotion and extraction logs.

        Lessons are named by id, so that the logs hold no copy of their text.
        """
        config, skills = self.place.config, defaultdict(list)
        for entry in self._promoted:
            self.folder.append(
                self.place.log(config.promotion_log, "../promotions/promotion-log.md"),
                f"- {at} · {entry.kind} · {entry.id} [promoted → {entry.promoted_to}]\n",
                "# Promotions\n\n",
            )
        for entry in self._extracted:
            if extraction := layouts.extraction_of(self.db, entry.id):
                path = entries.skill_named(extraction, self.place)
                skills[extraction.skill, path, extraction.state].append(entry.id)
        for (skill, path, state), ids in skills.items():
            self.folder.append(
                self.place.log(config.extraction_log, "../extractions/extraction-log.md"),
                f"- {at} · skill:{skill} · {', '.join(ids)} · {path} · {state}\n",
                "# Extractions\n\n",
            )


def drop_stubs(folder: Folder, gone: Iterable[Found]) -> None:
    """Remove the stubs that point to entries which have left the archive."""
    stubs = {folder.layout.stub(one.entry, one.file).strip() for one in gone} - {""}
    for file in filter(folder.is_readable, folder.files() if stubs else ()):
        lines = markdown.lines(folder.text(file))
        folder.change(file, [(one.start, one.end, "") for one in lines if one.text in stubs])
