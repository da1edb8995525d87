"""After each pass: read what changed in each layout, then write what changed in the store."""

import contextlib
import os
import sqlite3
import time
from collections.abc import Collection, Iterable

from twiceshy.core import language
from twiceshy.core.errors import TwiceshyError
from twiceshy.core.lessons import Lesson
from twiceshy.engine import faults, notices
from twiceshy.engine.home import Home
from twiceshy.engine.publish import project_configs
from twiceshy.features.layouts import entries, locations, neighbour, storage, twins
from twiceshy.features.layouts.formats.folder import Folder
from twiceshy.features.layouts.locations import Place
from twiceshy.features.layouts.writer import Writer
from twiceshy.lessons.projects import home_relative
from twiceshy.store import layouts, lessons, proposals
from twiceshy.store.database import get_meta, set_meta, transaction
from twiceshy.store.layouts import Link, Record

USE = "layout"  # the kind of proposal that asks to use a layout
TRIES = 5
_BACKEND = "layout backend"


def sync(home: Home, db: sqlite3.Connection) -> list[str]:
    """Sync each followed layout with the store, and return warnings.

    The caller holds the pass's lock, and publishes afterwards.
    """
    config, warnings = home.load_config().config, list[str]()
    since = _since(db, config.backend)
    own = project_configs(home, db)
    for top in neighbour.stood_down(db, config, own):
        warnings.append(neighbour.standing_down(top))
        _tell_once(home, db, top, warnings[-1:])
    followed = list(locations.followed(home, db, config, own))
    behind: list[Place] = []
    for place in followed:
        round = _Round(db, place, 0 if config.auto_migrate else since, followed, behind)
        for tries_left in reversed(range(TRIES)):
            try:
                round.run()
                break
            except (TwiceshyError, OSError) as error:  # mostly, another writer came between
                if not tries_left:
                    round.warnings.append(faults.summary(error))
                    behind += [place] if place.is_backend else []
        warnings += round.warnings
        _tell_once(home, db, place.name, round.warnings)
    return list(dict.fromkeys(warnings))


def log_extraction(
    db: sqlite3.Connection, skill: str, sources: Iterable[str], path: str, state: str
) -> None:
    """Record that a skill was extracted from the lessons in `sources`.

    The next pass marks those lessons in the layout, and adds a line to its extraction log.
    """
    for id in sources:
        layouts.extract(db, id, layouts.Extraction(skill, home_relative(path), state))


def _since(db: sqlite3.Connection, backend: str) -> int:
    """Return the change number after which lessons are copied into the chosen layout.

    A layout that was chosen later starts with the lessons that changed after the switch.
    """
    known, _, since = get_meta(db, _BACKEND).partition(" ")
    if known != backend:
        had = (one.change for one in layouts.records(db).values() if one.type == known)
        since = str(max(had, default=0))
        set_meta(db, _BACKEND, f"{backend} {since}")
    return int(since)


def _tell_once(home: Home, db: sqlite3.Connection, about: str, warnings: list[str]) -> None:
    if warnings and get_meta(db, key := f"told {about}") != ascii(warnings[0]):
        set_meta(db, key, ascii(warnings[0]))
        notices.tell(home, warnings[0])


class _Round:
    def __init__(
        self,
        db: sqlite3.Connection,
        place: Place,
        since: int,
        followed: list[Place],
        behind: list[Place],
    ) -> None:
        self._behind = behind  # places that failed to be written; they get their lessons later
        self._db, self._place, self._since, self._followed = db, place, since, followed
        self._theirs: dict[str, twins.Theirs] = {}
        self._homes = {one.name for one in ([place] if place.top else followed)}
        self.warnings: list[str] = []

    def run(self) -> None:
        db, place = self._db, self._place
        record, folder = place.record(db), place.open()
        if record.files and not place.root.is_dir():
            record = self._start_again(record)
        is_approved = record.is_approved or not place.top
        stamp = repr((self._since, is_approved, place.is_trusted, language.current()))
        is_stale, on_disk = stamp != record.stamp, _signatures(folder, folder.files())
        every = {*on_disk, *record.files}
        if changed := sorted(f for f in every if is_stale or on_disk.get(f) != record.files.get(f)):
            for file in self._read(folder, changed, is_approved=is_approved):
                on_disk[file] = (0, 0)  # so that the next pass carries on reading it
        last, start = layouts.last_change(db), 0 if is_stale else record.change
        if not changed and not is_stale and last == start:
            return
        record.files = on_disk
        record.is_written |= place.is_backend and is_approved
        layouts.save(db, place.name, record)
        if place.is_backend and is_approved:
            self._write(folder, record, layouts.changed_since(db, start), has_changed=bool(changed))
        elif place.is_backend and (on_disk or any(map(self._is_new, self._lessons(start)))):
            proposals.add(db, USE, None, folder=place.name)
        record.stamp, record.change = stamp, last
        layouts.save(db, place.name, record)

    def _start_again(self, old: Record) -> Record:
        """Reset the record and links of a layout whose whole folder is gone.

        A missing folder does not mean that the user wants its lessons forgotten.
        """
        record = Record(old.type, old.top, old.project, is_written=old.is_written)
        with transaction(self._db):
            layouts.unlink(self._db, layouts.links(self._db, folder=self._place.name))
            layouts.save(self._db, self._place.name, record)
        return record

    def _read(self, folder: Folder, files: list[str], *, is_approved: bool) -> set[str]:
        """Read these files into the store. Return those that there was no time to finish."""
        from twiceshy.features.layouts import repair
        from twiceshy.features.layouts.reader import Reader

        if self._place.is_backend and is_approved:
            self.warnings += repair.mend(self._db, self._place, folder, files)
        with transaction(self._db):
            read = Reader(self._db, self._place, folder, is_approved).read(files)
        self.warnings += (one.why for one in read.problems if not one.line)
        return read.unfinished

    def _lessons(self, since: int) -> Iterable[Lesson]:
        return filter(
            None, (lessons.get(self._db, id) for id in layouts.changed_since(self._db, since))
        )

    def _write(
        self, folder: Folder, record: Record, changes: dict[str, int], *, has_changed: bool
    ) -> None:
        db, place = self._db, self._place
        writer = Writer(db, place, folder)
        for id, number in changes.items():
            if lesson := lessons.get(db, id):
                links = layouts.links(db, lesson=id)
                for link in links:
                    if link.folder == place.name and link.file:
                        writer.update(link, lesson)
                is_due = id == lesson.id and number > self._since
                has_a_home = any(link.folder in self._homes for link in links)
                if is_due and not has_a_home and self._is_new(lesson):
                    writer.add(entries.entry_of(db, lesson, place))
        if writer.given or has_changed:
            writer.finish(time.time())
        written = folder.changed()
        before = _signatures(folder, written)
        storage.save(place, folder)
        with transaction(db):
            self._relink(folder, written, writer.given)
        after = _signatures(folder, written.keys() & folder.files() if written else ())
        for file, edit in written.items():
            # Otherwise somebody wrote to it meanwhile, and the next pass must read it.
            is_whole = file in after and after[file][0] == len(edit.encoding.encode(edit.after))
            if is_whole and before.get(file) == record.files.get(file):
                record.files[file] = after[file]

    def _relink(self, folder: Folder, files: Collection[str], given: dict[str, bytes]) -> None:
        """Update the links of the files just written, so our changes are not read back as edits."""
        db, name = self._db, self._place.name
        old = {one.key: one for file in files for one in layouts.links(db, folder=name, file=file)}
        for found in (one for file in files for one in folder.entries(file)):
            link, key = old.pop(found.key, None), found.key
            if link and key not in given:
                link = link._replace(file=found.file, line=found.line)
            elif lesson := link.lesson if link else found.entry.id if key in given else "":
                seen = entries.checksums(found.entry)
                link = Link(name, key, lesson, found.file, found.line, seen, given[key])
            layouts.link(db, filter(None, [link]))
        layouts.unlink(db, (link for key, link in old.items() if key in given))

    def _is_new(self, lesson: Lesson) -> bool:
        place = self._place
        return (
            entries.is_worth_writing(lesson, place)
            and (not place.project or entries.is_of(lesson, place))
            and (bool(place.project) or not any(entries.is_of(lesson, one) for one in self._behind))
            and not any(self._neighbour(project).has(lesson) for project in lesson.projects)
            and entries.is_fit(self._db, lesson, place)
        )

    def _neighbour(self, project: str) -> twins.Theirs:
        if project not in self._theirs:
            folders = [
                one.open()
                for one in self._followed
                if (one.type, one.project) == (locations.DOTLEARNINGS, project)
                and one.config.coexistence != neighbour.OFF
            ]
            self._theirs[project] = twins.Theirs(
                found.entry
                for folder in folders
                for file in filter(folder.is_readable, folder.files())
                for found in folder.entries(file)
            )
        return self._theirs[project]


def _signatures(folder: Folder, files: Iterable[str]) -> dict[str, tuple[int, int]]:
    found = {}
    for file in files:
        with contextlib.suppress(OSError):
            status = os.stat(os.path.normpath(f"{folder.root}/{file}"))
            found[file] = (status.st_size, status.st_mtime_ns)
    return found
