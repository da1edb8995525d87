"""A command as the search for a fix sees it, and a failure that is still waiting for one."""

import re
import zlib
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from twiceshy.core.events import Dialect, ShellCall
from twiceshy.core.kept import Kept
from twiceshy.core.lessons import Finding, Fix
from twiceshy.detect import shell
from twiceshy.detect.shell import Step
from twiceshy.hook import split
from twiceshy.learning.diagnosis import Trouble
from twiceshy.learning.signals.notices import Notice
from twiceshy.learning.signals.services import Fault

MAX_TERMS = 400
TERM = re.compile(r"\w++(?>(?:-\w++)*)")


@lru_cache(maxsize=2048)  # commands are made of the same few words
def mark(term: str) -> int:
    """A checksum whose lowest bit says whether the term is long enough to mean something."""
    return zlib.crc32(term.encode()) << 1 | (len(term) > 3 or term.isdigit())


class Attempt(Struct, frozen=True, dict=True):
    id: str
    at: float
    batch: str
    escalated: bool
    dialect: Dialect
    steps: list[Step]
    command: str = ""  # empty once it is kept
    kept_marks: list[int] = []

    @classmethod
    def of(cls, call: ShellCall) -> "Attempt":
        steps = shell.steps(call.command, call.cwd, call.dialect)
        return cls(call.id, call.at, call.batch, call.escalated, call.dialect, steps, call.command)

    def for_keeping(self) -> "Attempt":
        """Its marks are enough to know a rewrite by, and are not the contents of any file."""
        return replace(self, command="", kept_marks=self.marks)

    @Kept
    def terms(self) -> list[str]:
        """Every word of it, also those in queries, scripts and here-documents."""
        return TERM.findall(self.command[: split.MAX_LENGTH])[:MAX_TERMS]

    @Kept
    def marks(self) -> list[int]:
        return self.kept_marks or list(map(mark, self.terms))

    @property
    def telling_marks(self) -> set[int]:
        return {one for one in self.marks if one & 1}


class Signs(Struct, frozen=True, omit_defaults=True):
    """What makes a failure more than a command's."""

    fault: Fault | None = None
    notice: Notice | None = None
    only_warned: bool = False  # the command worked


class Waiting(Struct, kw_only=True):
    attempt: Attempt
    trouble: Trouble
    finding: Finding
    signs: Signs = Signs()
    start: str  # the folder where the session started
    below: str = ""  # from there to where an earlier `cd` had left the shell
    wandered: bool = False  # the shell has been elsewhere at some point in this session
    age: int = 0  # commands since
    tries: int = 0  # those among them that did more than look around
    slept: float = 0  # seconds that they asked to wait
    edited: bool = False
    between: list[tuple[str, Step]] = []  # steps that worked since, each with its call's id
    progress: Fix | None = None  # a try got past this error, but ran into another
    solved: bool = False  # its fix is known, though what follows may yet take that back
    settled: bool = False
