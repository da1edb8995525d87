"""Transcripts that are files of JSON lines, read a batch at a time."""

import hashlib
import stat
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO, Protocol, runtime_checkable

import msgspec

from twiceshy.core.events import Event
from twiceshy.hosts import folder_walk, jsonl
from twiceshy.hosts.base import Host
from twiceshy.hosts.jsonl import BrokenLineError, UnknownLineError
from twiceshy.hosts.transcripts import BATCH_SIZE, Batch, Place, Stamp

_BUFFER_SIZE = 256 << 10
_FINGERPRINTED = 1024
# A transcript can open with a long run of bookkeeping rows that other hosts write too.
_SNIFFED_LINES = 200
# No row marks the end of a session, so one that is silent for this long is taken to be over.
_SILENT_SECONDS = 3600


class Reader(Protocol):
    """Turns the lines of one transcript into events, in order."""

    def read(self, line: bytes, offset: int) -> Sequence[Event]:
        """Return the events that a line completes.

        Raises `BrokenLineError` or `UnknownLineError`.
        """

    def state(self) -> bytes:
        """What a later reader needs to carry on: ids and offsets, never a transcript's text."""


@runtime_checkable
class WaitingReader(Reader, Protocol):
    """A reader that holds a command back until its result comes, which may be never."""

    def is_waiting(self) -> bool: ...

    def give_up(self) -> Sequence[Event]:
        """The commands held back, with as much as is known of them."""


class _Object(msgspec.Struct):
    pass


_OBJECT = msgspec.json.Decoder(_Object)


@dataclass(frozen=True, kw_only=True)
class Lines:
    under: tuple[str, ...]  # folders in the host's own
    recognises: Callable[[bytes], bool]  # is this a line that only this host writes?
    reader: Callable[[Path, bytes], Reader]  # given a transcript and an earlier reader's state
    companions: Callable[[Path], list[Path]]  # a session's other transcripts, such as subagents'
    suffixes: tuple[str, ...] = (".jsonl",)

    def folders(self, host: Host) -> list[Path]:
        return [host.folder / name for name in self.under]

    def history(self, host: Host) -> list[Path]:
        return [
            p for one in self.folders(host) for p in folder_walk.files_under(one, self.suffixes)
        ]

    def wrote(self, file: Path) -> bool:
        try:
            with jsonl.opened(file) as opened:
                first = islice(jsonl.lines(opened), _SNIFFED_LINES)
                return any(line and self.recognises(line) for line, _, _ in first)
        except OSError:
            return False

    def within(self, file: Path) -> list[Path]:
        return [file]

    def named(self, host: Host, name: str) -> list[Path]:
        return [Path(name), *self.companions(Path(name))] if name.endswith(self.suffixes) else []

    def stamp(self, path: Path) -> Stamp | None:
        return file_stamp(path)

    def batches(self, path: Path, place: Place) -> Iterator[Batch]:
        reader: Reader | None = None
        while True:
            with jsonl.opened(path, _BUFFER_SIZE) as file:
                if _fingerprint(file, place.offset) != place.fingerprint:
                    place, reader = Place(), None
                if reader is None:
                    try:
                        reader = self.reader(path, place.state)
                    except msgspec.DecodeError:  # the state is another release's
                        place, reader = Place(), self.reader(path, b"")
                batch = _read_batch(file, reader, place)
            if batch.size < BATCH_SIZE and isinstance(reader, WaitingReader):
                _give_up_if_silent(path, reader, batch)
            yield batch
            if batch.size < BATCH_SIZE:
                return
            place = batch.place


def file_stamp(path: Path) -> Stamp | None:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return Stamp(status.st_size, status.st_mtime_ns) if stat.S_ISREG(status.st_mode) else None


def _read_batch(file: BinaryIO, reader: Reader, place: Place) -> Batch:
    batch, offset, skipping = Batch(), place.offset, place.skipping
    file.seek(offset)
    if skipping:
        size, ended = jsonl.skip_line(file)
        offset, skipping = offset + size, not ended
    for line, size, ended in () if skipping else jsonl.lines(file):
        if line is None:
            batch.lines += 1
            batch.oversized += 1
            skipping = not ended
        elif not ended and jsonl.attempt(_OBJECT, line) is None:
            break  # the host is still writing it
        elif not line.isspace():
            batch.lines += 1
            try:
                batch.events += reader.read(line, offset)
            except BrokenLineError:
                batch.broken += 1
            except UnknownLineError:
                batch.unknown += 1
        offset += size
        if not ended or offset - place.offset >= BATCH_SIZE:
            break
    batch.size = offset - place.offset
    if batch.size:
        place = Place(offset, _fingerprint(file, offset), reader.state(), skipping)
    batch.place = place
    return batch


def _give_up_if_silent(path: Path, reader: WaitingReader, batch: Batch) -> None:
    if not reader.is_waiting():
        return
    if time.time() - path.stat().st_mtime < _SILENT_SECONDS:
        batch.is_waiting = True
        return
    try:
        batch.events += reader.give_up()
    except BrokenLineError:  # a row has been rewritten since it was first read
        batch.broken += 1
    batch.place = msgspec.structs.replace(batch.place, state=reader.state())


def _fingerprint(file: BinaryIO, offset: int) -> bytes:
    """Return a hash of both ends of the file's first `offset` bytes, to recognise it later.

    Unlike an inode, the hash survives a copy or a restore.
    """
    if not offset:
        return b""
    size = min(offset, _FINGERPRINTED)
    file.seek(0)
    head = file.read(size)
    file.seek(offset - size)
    return hashlib.blake2b(head + file.read(size), digest_size=12).digest()
