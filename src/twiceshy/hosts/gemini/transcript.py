"""Gemini CLI's chats: a log of JSON lines, or in older releases one JSON document."""

import codecs
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from twiceshy.core.events import Event
from twiceshy.hosts import folder_walk
from twiceshy.hosts.base import Host
from twiceshy.hosts.gemini import rows
from twiceshy.hosts.gemini.messages import Messages
from twiceshy.hosts.gemini.rows import Row
from twiceshy.hosts.jsonl import (
    LONGEST_LINE,
    BrokenLineError,
    EarlierRows,
    UnknownLineError,
    attempt,
    decode,
)
from twiceshy.hosts.stream import Lines
from twiceshy.hosts.transcripts import BATCH_SIZE, Batch, Place

_SNIFFED = 4096


def _recognises(line: bytes) -> bool:
    header = attempt(rows.ROW, line) if b'"projectHash"' in line else None
    return bool(header and header.session_id and header.project_hash)


def _companions(path: Path) -> list[Path]:
    """Return a session's subagent chats. Its file name ends with the start of its id."""
    start = path.stem[-8:]
    return sorted(path.parent.glob(f"{start}*/*.jsonl")) if start.isalnum() else []


class _Reader:
    def __init__(self, path: Path, state: bytes) -> None:
        self._earlier = EarlierRows(path, rows.ROW)
        self._messages = Messages(path, state, self._earlier.at)

    def state(self) -> bytes:
        return self._messages.state()

    def read(self, line: bytes, offset: int) -> Sequence[Event]:
        # `$patch` and `$rewindTo` change what the model is sent next, not what happened.
        if line.lstrip(b"{ \t").startswith(b'"$'):
            return ()
        row = decode(rows.ROW, line)
        if row.session_id and not row.type:
            self._messages.begin(row)
            return ()
        if row.type == "user":
            self._earlier.keep(offset, row, len(line))
        return self._messages.read(row, offset)


class _Chats(Lines):
    def history(self, host: Host) -> list[Path]:
        folders = sorted(one for top in self.folders(host) for one in top.glob("*/chats"))
        return [path for one in folders for path in folder_walk.files_under(one, self.suffixes)]

    def wrote(self, file: Path) -> bool:
        if file.suffix.lower() != ".json":
            return super().wrote(file)
        try:
            with file.open("rb") as opened:
                head = opened.read(_SNIFFED)
        except OSError:
            return False
        return all(key in head for key in (b'"sessionId"', b'"projectHash"', b'"messages"'))

    def batches(self, path: Path, place: Place) -> Iterator[Batch]:
        if path.suffix.lower() != ".json":
            return super().batches(path, place)
        return _document(path, place)


def _document(path: Path, place: Place) -> Iterator[Batch]:
    """Read a chat that is one JSON document, starting again at the last message read.

    The file is rewritten whole, and its last message may still change.
    """
    with path.open("rb") as file:
        data = file.read(LONGEST_LINE + 1)
    if len(data) > LONGEST_LINE:
        yield Batch(place=place, lines=1, oversized=1)
    elif chat := attempt(rows.ROW, data.removeprefix(codecs.BOM_UTF8)):
        try:
            yield _rest(path, chat, place)
        except msgspec.DecodeError:  # the state is another release's
            yield _rest(path, chat, Place())
    else:
        yield Batch(place=place, lines=1, broken=1)


def _rest(path: Path, chat: Row, place: Place) -> Batch:
    def mark(number: int) -> bytes:
        found = [attempt(rows.ROW, one) for one in chat.messages[number : number + 1]]
        return found[0].id.encode() if found and found[0] else b""

    if not place.fingerprint or mark(place.offset) != place.fingerprint:
        place = Place()
    messages = Messages(path, place.state, lambda number: decode(rows.ROW, chat.messages[number]))
    messages.begin(chat)
    batch = Batch()
    for number, message in enumerate(chat.messages[place.offset :], place.offset):
        batch.lines += 1
        batch.size = min(batch.size + len(message), BATCH_SIZE - 1)
        try:
            batch.events += messages.read(decode(rows.ROW, message), number)
        except BrokenLineError:
            batch.broken += 1
        except UnknownLineError:
            batch.unknown += 1
    last = max(len(chat.messages) - 1, 0)
    batch.place = Place(last, mark(last), messages.state())
    return batch


CHATS = _Chats(
    under=("tmp",),
    recognises=_recognises,
    reader=_Reader,
    companions=_companions,
    suffixes=(".jsonl", ".json"),
)
