"""What every layout has in common: an entry, and what a layout must be able to do with one."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple, Protocol

from msgspec import Struct

from twiceshy.core.lessons import Kind, Tier

if TYPE_CHECKING:
    from twiceshy.features.layouts.formats.folder import Folder

PRIORITIES = ("critical", "high", "medium", "low")
Span = tuple[int, int]


class State(StrEnum):
    OPEN = "open"
    RESOLVED = "resolved"
    DECLINED = "declined"
    PROMOTED = "promoted"
    EXTRACTED = "extracted"


class Entry(Struct, frozen=True, kw_only=True):
    """A lesson as Markdown holds it. No layout has room for every field."""

    id: str = ""  # of its lesson, if twiceshy wrote it
    name: str = ""  # what the layout calls it, such as ERR-20260309-001
    kind: Kind
    title: str = ""
    text: str
    symptom: str = ""
    cause: str = ""
    fix: str = ""
    tags: tuple[str, ...] = ()
    see_also: str = ""
    state: State = State.OPEN
    confirmed: bool = False
    promoted_to: str = ""
    skill: str = ""
    priority: str = "medium"
    area: str = ""
    count: int = 1
    first_seen: int = 0  # 0 if the file does not say
    last_seen: int = 0
    tier: Tier = Tier.WARM
    place: str = ""  # `projects/NAME`, `domains/NAME`, or empty for everywhere
    archived: str = ""  # a month

    @property
    def is_closed(self) -> bool:
        return self.state in (State.RESOLVED, State.DECLINED)


class Found(NamedTuple):
    entry: Entry
    file: str
    line: int
    span: Span
    pieces: dict[str, Span]  # by the names that `Layout.pieces` gives them
    key: str  # identifies the entry again after an edit


class Problem(NamedTuple):
    file: str
    line: int  # 0 if it is about the whole file
    why: str


class Layout(Protocol):
    """What each layout's module provides. File names use `/` and are relative to its folder."""

    IN_PROJECT: str  # that folder, from a project's top
    FILES: tuple[str, ...]  # globs
    BESIDE: tuple[str, ...]  # the folders beside it that it writes to

    def parse(self, text: str, file: str) -> Iterable[Found | Problem]: ...

    def pieces(self, entry: Entry, *, enhanced: bool) -> dict[str, str]:
        """Return the entry's text as named pieces, each of whole lines.

        A piece named `a.b` is written only where there is a piece `a`.
        """

    def reference(self, entry: Entry) -> str:
        """Return the text with which another entry refers to this one."""

    def file_for(self, entry: Entry, folder: "Folder") -> str: ...

    def insert(self, folder: "Folder", file: str, blocks: Sequence[tuple[Entry, str]]) -> None: ...

    def stub(self, entry: Entry, file: str) -> str:
        """Return the line to leave behind when the entry moves to `file`, or "" for none."""

    def tidy(self, folder: "Folder", now: float) -> None:
        """Do the layout's housekeeping after entries have changed."""
