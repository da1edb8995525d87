"""Reading what is new in a transcript, a batch at a time."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import msgspec

from twiceshy.core.events import Event
from twiceshy.hosts import jsonl
from twiceshy.hosts.base import BrokenLineError, Host, Reader, UnknownLineError

BATCH_SIZE = 4 << 20

_BUFFER_SIZE = 256 << 10
_FINGERPRINTED = 1024


class Place(msgspec.Struct, frozen=True):
    """How far a transcript has been read. `Place()` is its start."""

    offset: int = 0
    fingerprint: bytes = b""  # of what was read, to notice a file that was replaced or cut
    state: bytes = b""  # the reader's
    skipping: bool = False  # the offset is inside an oversized line


class Batch(msgspec.Struct):
    events: list[Event] = []
    place: Place = Place()  # where the next batch starts
    size: int = 0  # bytes consumed
    lines: int = 0  # all but blank ones, so including the three counts below
    broken: int = 0
    unknown: int = 0
    oversized: int = 0


class _Object(msgspec.Struct):
    pass


_OBJECT = msgspec.json.Decoder(_Object)


def read_batches(host: Host, path: Path, place: Place) -> Iterator[Batch]:
    """At least one batch, with no file open between two. Raises OSError for an unreadable file."""
    reader: Reader | None = None
    while True:
        with path.open("rb", buffering=_BUFFER_SIZE) as file:
            if _fingerprint(file, place.offset) != place.fingerprint:
                place, reader = Place(), None
            if reader is None:
                try:
                    reader = host.reader(path, place.state)
                except msgspec.DecodeError:  # the state is another release's
                    place, reader = Place(), host.reader(path, b"")
            batch = _read_batch(file, reader, place)
        yield batch
        if batch.size < BATCH_SIZE:
            return
        place = batch.place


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


def _fingerprint(file: BinaryIO, offset: int) -> bytes:
    """Both ends of what was read. Unlike an inode, they survive a copy or a restore."""
    if not offset:
        return b""
    size = min(offset, _FINGERPRINTED)
    file.seek(0)
    head = file.read(size)
    file.seek(offset - size)
    return hashlib.blake2b(head + file.read(size), digest_size=12).digest()
