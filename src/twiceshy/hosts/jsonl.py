"""Reading JSON Lines as hosts really write them."""

import codecs
import errno
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO, Generic, TypeVar, cast

import msgspec
from msgspec.json import Decoder

T = TypeVar("T")

LONGEST_LINE = 64 << 20
CHUNK = 1 << 20
NULL = msgspec.Raw(b"null")

_LATEST = 2**32  # in 2106. A time that no calendar can show would break every report.
_LONGEST_KEPT_LINE = 64 << 10
_MOST_KEPT_ROWS = 256
# Whole pairs and escaped backslashes are matched too, so that neither passes for a lone half.
_SURROGATE = re.compile(
    rb"\\(?:\\|ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(ud[89a-f][0-9a-f]{2}))", re.IGNORECASE
)


class BrokenLineError(Exception):
    """The line is not JSON, or not of the shape that its type promises."""


class UnknownLineError(Exception):
    """The line is of a type that this release has never seen."""


def decode(decoder: Decoder[T], data: bytes | msgspec.Raw) -> T:
    """Decode JSON, or raise `BrokenLineError`.

    Invalid UTF-8 and lone surrogates, which cutting an output leaves, become U+FFFD.
    """
    try:
        try:
            return decoder.decode(data)
        except msgspec.ValidationError:
            raise
        except (msgspec.DecodeError, UnicodeDecodeError):
            return decoder.decode(_repaired(bytes(data)))
    except (msgspec.DecodeError, RecursionError):
        raise BrokenLineError from None


def attempt(decoder: Decoder[T], data: bytes | msgspec.Raw) -> T | None:
    try:
        return decode(decoder, data)
    except BrokenLineError:
        return None


def _repaired(data: bytes) -> bytes:
    valid = data.decode("utf-8", "replace").encode()
    return _SURROGATE.sub(lambda found: rb"\ufffd" if found[1] else found[0], valid)


def seconds(timestamp: str | None, otherwise: float) -> float:
    try:
        moment = datetime.fromisoformat(timestamp or "")
    except ValueError:
        return otherwise
    at = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    return at if 0 <= at < _LATEST else otherwise


def from_milliseconds(number: float, otherwise: float = 0) -> float:
    return number / 1000 if 0 < number < _LATEST * 1000 else otherwise


@contextmanager
def opened(path: Path, buffering: int = -1) -> Iterator[BinaryIO]:
    """Opens a file of lines, unpacking it if it ends in `.zst`. Raises OSError if it cannot."""
    with path.open("rb", buffering=buffering) as file:
        if path.suffix != ".zst":
            yield file
            return
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd
        try:
            with zstd.ZstdFile(file) as unpacked:
                yield cast(BinaryIO, unpacked)
        except (zstd.ZstdError, EOFError) as error:
            raise OSError(errno.EBADMSG, "its compressed data is damaged") from error


def skip_line(file: BinaryIO) -> tuple[int, bool]:
    """Moves past the next newline. Returns the distance, and whether there was a newline."""
    size = 0
    while chunk := file.readline(CHUNK):
        size += len(chunk)
        if chunk.endswith(b"\n"):
            return size, True
    return size, False


def lines(file: BinaryIO) -> Iterator[tuple[bytes | None, int, bool]]:
    """Each line (None if it is oversized), its size in the file, and whether a newline ends it."""
    while line := file.readline(CHUNK):
        size, ended = len(line), line[-1] == 0x0A
        if size == CHUNK and not ended:
            rest, ended = skip_line(file)
            size += rest
            if size > LONGEST_LINE:
                yield None, size, ended
                continue
            file.seek(-size, 1)
            line = file.read(size)
        yield line.removeprefix(codecs.BOM_UTF8), size, ended


def trim(entries: dict[Any, Any], most: int) -> None:
    """Forgets the oldest entries."""
    while len(entries) > most:
        del entries[next(iter(entries))]


class EarlierRows(Generic[T]):
    """Rows by their offset, so that a reader's state can point at text instead of holding it."""

    def __init__(self, path: Path, decoder: Decoder[T]) -> None:
        self._path = path
        self._decoder = decoder
        self._kept: dict[int, T] = {}

    def keep(self, offset: int, row: T, size: int) -> None:
        """Cache a row that is not too large, to save reading it again in the same pass."""
        if size <= _LONGEST_KEPT_LINE:
            self._kept[offset] = row
            trim(self._kept, _MOST_KEPT_ROWS)

    def at(self, offset: int) -> T:
        row = self._kept.get(offset)
        if row is not None:
            return row
        with opened(self._path) as file:
            file.seek(offset)
            line, _, _ = next(lines(file), (None, 0, False))
        return decode(self._decoder, line or b"")
