"""Transcripts that are sessions in a host's SQLite database, which is only ever read."""

import errno
import os
import sqlite3
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from twiceshy.hosts.base import Host
from twiceshy.hosts.stream import file_stamp
from twiceshy.hosts.transcripts import BATCH_SIZE, Batch, Place, Stamp

T = TypeVar("T")

BUSY_SECONDS = 2
_TICK = 50_000_000  # nanoseconds within which two writes can leave a file with the same time
_WITHOUT_LOCKS = "win32-none" if sys.platform == "win32" else "unix-none"


class _Session(NamedTuple):
    parent: str
    stamp: Stamp


class _Listing(NamedTuple):
    files: tuple[Stamp | None, ...]  # empty if written too recently to detect a change
    sessions: dict[str, _Session]


@dataclass(frozen=True, kw_only=True)
class Sessions:
    locate: Callable[[Host], list[Path]]  # the host's own databases; they need not exist
    suffixes: tuple[str, ...]
    tables: frozenset[str]  # no other can be read: the same file holds credentials
    # A query with a row for each session: its `id`, its `parent`'s or NULL, about its `size` in
    # bytes (never 0), and when it was `modified`, in milliseconds. It should need only indexes.
    # There is one for each layout that the host has had, and a database may hold several.
    listings: tuple[str, ...]
    # The next batch of a session. A `msgspec.DecodeError` means that the place is of no use.
    read: Callable[[sqlite3.Connection, str, Place], Batch]
    _listed: dict[Path, _Listing] = field(default_factory=dict, compare=False, repr=False)

    def folders(self, host: Host) -> list[Path]:
        return list(dict.fromkeys(file.parent for file in self.locate(host)))

    def history(self, host: Host) -> list[Path]:
        return [path for file in self.locate(host) for path in self.within(file)]

    def wrote(self, file: Path) -> bool:
        try:
            self.ask(file, lambda db: db.execute(f"{self._select(db)} LIMIT 0").fetchall())
        except OSError:
            return False
        return True

    def within(self, file: Path) -> list[Path]:
        """Return a path for each session in a database.

        An unreadable database is returned itself, so that reading it tells the user why it fails.
        """
        try:
            return [file / id for id in self._sessions(file)]
        except OSError:
            return [file] if (stamp := file_stamp(file)) and stamp.size else []

    def named(self, host: Host, name: str) -> list[Path]:
        """Return the paths of the session that a hook named, and of its subagents.

        A hook may give a session's id alone, since a plugin is not told where it is kept.
        """
        path, found = Path(name), []
        for file in [path.parent] if path.is_absolute() else self.locate(host):
            try:
                sessions = self._sessions(file, path.name)
            except OSError:
                continue
            found += [file / id for id, one in sessions.items() if path.name in (id, one.parent)]
        return found

    def stamp(self, path: Path) -> Stamp | None:
        try:
            session = self._sessions(path.parent, path.name).get(path.name)
        except OSError:
            return file_stamp(path)
        return session.stamp if session else None

    def batches(self, path: Path, place: Place) -> Iterator[Batch]:
        if file_stamp(path):
            self._sessions(path)
            yield Batch()
            return
        while True:
            batch = self.ask(path.parent, partial(self._batch, path.name, place))
            yield batch
            if batch.size < BATCH_SIZE:
                return
            place = batch.place

    def ask(self, file: Path, question: Callable[[sqlite3.Connection], T]) -> T:
        """Run `question` on one snapshot of the database. Raises OSError if it cannot be read."""
        file, problem = Path(os.path.realpath(file)), ""
        for _ in range(2):  # the host may start or stop meanwhile
            if not (before := file_stamp(file)):
                raise OSError(errno.ENOENT, os.strerror(errno.ENOENT), str(file))
            way = _way_to_open(file)
            try:
                with closing(self._opened(file, way)) as db:
                    answer = question(db)
            except sqlite3.Error as error:
                problem = str(error)
            else:
                if not way or file_stamp(file) == before:
                    return answer
        raise OSError(errno.EIO, problem or os.strerror(errno.EBUSY), str(file))

    def _select(self, db: sqlite3.Connection) -> str:
        first, *others = [one for one in self.listings if fits(db, one)] or self.listings[:1]
        if others:
            every = " UNION ALL ".join([first, *others])
            sums = "sum(size) AS size, max(modified) AS modified"
            first = f"SELECT id, max(parent) AS parent, {sums} FROM ({every}) GROUP BY id"
        return f"SELECT id, parent, size, modified FROM ({first})"

    def _batch(self, session: str, place: Place, db: sqlite3.Connection) -> Batch:
        try:
            return self.read(db, session, place)
        except msgspec.DecodeError:
            return self.read(db, session, Place())

    def _sessions(self, file: Path, wanted: str = "") -> dict[str, _Session]:
        """Return the database's sessions by id, cached until its files change.

        If the host has written since, and `wanted` is given, only that session and its children are
        queried.
        """
        if not (main := file_stamp(file)):
            raise OSError(errno.ENOENT, os.strerror(errno.ENOENT), str(file))
        files = (main, file_stamp(Path(f"{os.path.realpath(file)}-wal")))
        known = self._listed.get(file)
        if known and known.files == files:
            return known.sessions
        is_settled = all(abs(time.time_ns() - one.modified) > _TICK for one in files if one)
        where, given = ("WHERE ? IN (id, parent)", [wanted]) if known and wanted else ("", [])
        rows = self.ask(
            file, lambda db: db.execute(f"{self._select(db)} {where}", given).fetchall()
        )
        sessions = {
            id: _Session(parent or "", Stamp(_whole(size) or 1, _whole(modified) * 1_000_000))
            for id, parent, size, modified in rows
            if isinstance(id, str) and id.strip(".") and not any(map(id.__contains__, "/\\\0"))
        }
        if not where:
            self._listed[file] = _Listing(files if is_settled else (), sessions)
        return sessions

    def _opened(self, file: Path, way: str) -> sqlite3.Connection:
        db = sqlite3.connect(f"{file.as_uri()}?mode=ro{way}", timeout=BUSY_SECONDS, uri=True)
        try:
            db.text_factory = lambda data: data.decode(errors="replace")
            if _WITHOUT_LOCKS in way:  # the log's index is then kept in memory
                db.execute("PRAGMA locking_mode = EXCLUSIVE")
            db.execute("BEGIN")
            db.set_authorizer(self._authorise)
        except sqlite3.Error:
            db.close()
            raise
        return db

    def _authorise(self, action: int, table: str | None, *_: str | None) -> int:
        is_kept_out = action == sqlite3.SQLITE_READ and table not in self.tables
        return sqlite3.SQLITE_DENY if is_kept_out else sqlite3.SQLITE_OK


def fits(db: sqlite3.Connection, query: str) -> bool:
    """Whether the database has the tables that a query needs."""
    try:
        db.execute(f"SELECT * FROM ({query}) LIMIT 0")
    except sqlite3.OperationalError as error:
        if str(error).startswith("no such table"):
            return False
        raise
    return True


def _way_to_open(file: Path) -> str:
    """Return the URI options with which to open the database without creating files.

    Even a reader makes a write-ahead log and its index, unless it is told that nobody is writing.
    """
    log, index, journal = (file_stamp(Path(f"{file}-{end}")) for end in ("wal", "shm", "journal"))
    if journal or (log and index):
        return ""
    if not log or not log.size:
        return "&immutable=1"
    # Without locks, SQLite would delete a log that holds no commit yet, if it could.
    return "" if os.access(file.parent, os.W_OK) else f"&vfs={_WITHOUT_LOCKS}"


def _whole(number: object) -> int:
    """Return the number as an int, or 0 if the store could not hold it in nanoseconds."""
    return int(number) if isinstance(number, int | float) and 0 < number < 9e12 else 0
