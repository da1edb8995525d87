"""The learning pass: read what is new, learn from it, and publish the result.

It can be killed at any instant. A transcript's place, the failures still waiting for a fix and the
findings commit together, so the next pass neither misses an event nor counts one twice.
"""

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from twiceshy.app import faults, hook_log
from twiceshy.app.home import Home
from twiceshy.app.learner import Learner, Threads
from twiceshy.app.publishing import publish
from twiceshy.app.sources import Source
from twiceshy.core.events import FileEdit, ShellCall
from twiceshy.core.lessons import Lesson
from twiceshy.hosts import HOSTS, discovery
from twiceshy.hosts.stream import BATCH_SIZE, Batch, Place, read_batches
from twiceshy.store import history, lessons
from twiceshy.store.database import set_meta, transaction
from twiceshy.store.history import Bookmark

COMMIT_BYTES = 8 << 20
Progress = Callable[[int, int], None]  # bytes read, and bytes to read


@dataclass
class Report:
    transcripts: int = 0  # with something new
    commands: int = 0
    failures: int = 0
    skipped_lines: int = 0
    learned: list[Lesson] = field(default_factory=list)  # newly active or held
    warnings: list[str] = field(default_factory=list)


class _Work(NamedTuple):
    mark: Bookmark
    threads: Threads
    batch: Batch


def run(
    home: Home, db: sqlite3.Connection, sources: Sequence[Source], progress: Progress | None = None
) -> Report:
    """One pass over these transcripts and those that hooks named. The caller holds the lock."""
    hook_log.take_in(home, db)
    report = read(home, db, [*sources, *_watched(db)], progress)
    with transaction(db):
        history.expire(db, time.time())
        hook_log.tidy(home, db)
        set_meta(db, "last pass", str(time.time()))
    publish(home, db)
    return report


def read(
    home: Home, db: sqlite3.Connection, sources: Sequence[Source], progress: Progress | None = None
) -> Report:
    loaded = home.load_config()
    report = Report(warnings=list(loaded.warnings))
    learner = Learner(db, loaded.config, hook_log.off_switch(home), partial(faults.record, home))
    grown = _grown(db, sources)
    total, done = sum(unread for _, unread in grown), 0
    learned: dict[str, None] = {}
    # Reading happens between transactions, which gives other commands their turn to write.
    for chunk in _chunks(work for mark, _ in grown for work in _batches(mark, report)):
        with transaction(db):
            for work in chunk:
                _learn(db, learner, work)
            learned |= dict.fromkeys(lesson.id for lesson in learner.settle())
        done += sum(work.batch.size for work in chunk)
        if progress:
            progress(min(done, total), total)
    report.commands, report.failures = learner.commands, learner.failures
    found = filter(None, (lessons.get(db, id) for id in learned))
    report.learned = list({lesson.id: lesson for lesson in found}.values())
    return report


def _watched(db: sqlite3.Connection) -> Iterator[Source]:
    for name, host_name in history.watched(db):
        if (host := HOSTS.get(host_name)) and name.endswith(".jsonl"):
            yield from (Source(path, host) for path in (Path(name), *host.companions(Path(name))))


def _grown(db: sqlite3.Connection, sources: Sequence[Source]) -> list[tuple[Bookmark, int]]:
    """Each transcript that changed since it was read, with about how many bytes are new."""
    grown = []
    for path, host in dict(reversed(sources)).items():
        try:
            status = path.stat()
        except (OSError, ValueError):
            continue  # not written yet, or deleted by its host
        mark = history.bookmark(db, str(path))
        if (mark.size, mark.modified) == (status.st_size, status.st_mtime_ns) or not path.is_file():
            continue
        if host := HOSTS.get(mark.host) or host or discovery.host_of(path):
            unread = status.st_size - (mark.size if mark.size <= status.st_size else 0)
            mark.host, mark.size, mark.modified = host.name, status.st_size, status.st_mtime_ns
            grown.append((mark, unread))
    # Oldest first, so that a session is read before its forks.
    return sorted(grown, key=lambda pair: (pair[0].modified, pair[0].path))


def _batches(mark: Bookmark, report: Report) -> Iterator[_Work]:
    place, threads = _resumed(mark)
    try:
        for batch in read_batches(HOSTS[mark.host], Path(mark.path), place):
            report.skipped_lines += batch.broken + batch.unknown + batch.oversized
            if batch.oversized:
                report.warnings.append(f"{mark.path}: skipped a line of more than 64 MB.")
            yield _Work(mark, threads, batch)
    except OSError as error:
        report.warnings.append(f"{mark.path} could not be read: {error.strerror}.")
    else:
        report.transcripts += 1


def _resumed(mark: Bookmark) -> tuple[Place, Threads]:
    try:
        place = msgspec.msgpack.decode(mark.place, type=Place)
    except msgspec.DecodeError:  # never read
        return Place(), {}
    try:
        return place, msgspec.msgpack.decode(mark.waiting, type=Threads)
    except msgspec.DecodeError:  # another release's; at worst one fix goes unnoticed
        return place, {}


def _chunks(works: Iterable[_Work]) -> Iterator[list[_Work]]:
    chunk: list[_Work] = []
    size = 0
    for work in works:
        chunk.append(work)
        size += work.batch.size
        if size >= COMMIT_BYTES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _learn(db: sqlite3.Connection, learner: Learner, work: _Work) -> None:
    mark, threads, batch = work
    for event in batch.events:
        if isinstance(event, ShellCall | FileEdit) and learner.admits(event):
            learner.take(event, threads)
    mark.place, mark.waiting = msgspec.msgpack.encode(batch.place), msgspec.msgpack.encode(threads)
    mark.lines += batch.lines
    mark.events += len(batch.events)
    mark.skipped += batch.broken + batch.unknown + batch.oversized
    mark.barren_lines = 0 if batch.events else mark.barren_lines + batch.lines
    history.save_bookmark(db, mark, finished=batch.size < BATCH_SIZE)
