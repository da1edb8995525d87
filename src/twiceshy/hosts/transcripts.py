"""How a host keeps its conversations, in terms that fit a file of lines and a database alike."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

import msgspec

from twiceshy.core.events import Event

if TYPE_CHECKING:
    from twiceshy.hosts.base import Host

BATCH_SIZE = 4 << 20


class Place(msgspec.Struct, frozen=True):
    """How far a transcript has been read. `Place()` is its start."""

    offset: int = 0
    fingerprint: bytes = b""  # of what was read, to notice a file that was replaced or cut
    state: bytes = b""  # the reader's: ids and offsets, never a transcript's text
    skipping: bool = False  # the offset is inside an oversized line


class Batch(msgspec.Struct):
    events: list[Event] = []
    place: Place = Place()  # where the next batch starts
    size: int = 0  # bytes consumed; under BATCH_SIZE in the last batch, and only there
    lines: int = 0  # all but blank ones, so including the three counts below
    broken: int = 0
    unknown: int = 0
    oversized: int = 0
    is_waiting: bool = False  # for a result, so read it again later even if it has not changed


class Stamp(NamedTuple):
    """A transcript's size and modification time, which change whenever it does."""

    size: int
    modified: int  # nanoseconds since the epoch


class Transcripts(Protocol):
    """Finds and reads a host's transcripts.

    A transcript is one session. One in a database is named `DATABASE/SESSION`.
    """

    @property
    def suffixes(self) -> tuple[str, ...]:
        """The endings of the files that are worth a look in a folder of unknown things."""

    def folders(self, host: "Host") -> list[Path]:
        """Return the folders in which the host writes its transcripts."""

    def history(self, host: "Host") -> list[Path]:
        """Every transcript in those folders."""

    def wrote(self, file: Path) -> bool:
        """Return whether this host wrote the file, going by its content. Never raises."""

    def within(self, file: Path) -> list[Path]:
        """The transcripts in a file that this host wrote."""

    def named(self, host: "Host", name: str) -> list[Path]:
        """The transcripts that a hook meant by a `transcript_path`, subagents' included."""

    def stamp(self, path: Path) -> Stamp | None:
        """Return a transcript's stamp, or None if it is not written yet or is gone."""

    def batches(self, path: Path, place: Place) -> Iterator[Batch]:
        """Yield at least one batch of events from `place` on. Raises OSError if unreadable.

        No file or database stays open between two batches.
        """
