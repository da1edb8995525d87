"""A command as the search for a fix sees it, and a failure that is still waiting for one."""

import re
import zlib

from msgspec import Struct

from twiceshy.core.events import ShellCall
from twiceshy.core.lessons import Finding, Fix
from twiceshy.hook import split
from twiceshy.learning import shell
from twiceshy.learning.diagnosis import Trouble
from twiceshy.learning.shell import Step

MAX_MARKS = 200
_DISTINCTIVE = re.compile(r"[^\W\d][\w.-]{3,}+|\d{2,}+")


class Attempt(Struct, frozen=True):
    id: str
    at: float
    batch: str
    escalated: bool
    steps: list[Step]
    # Hashes of its words, here-documents included, to know a rewrite by without keeping them.
    marks: frozenset[int]

    @classmethod
    def of(cls, call: ShellCall) -> "Attempt":
        words = dict.fromkeys(_DISTINCTIVE.findall(call.command[: split.MAX_LENGTH]))
        marks = frozenset(zlib.crc32(word.encode()) for word in list(words)[:MAX_MARKS])
        steps = shell.steps(call.command, call.cwd, call.dialect)
        return cls(call.id, call.at, call.batch, call.escalated, steps, marks)


class Waiting(Struct, kw_only=True):
    attempt: Attempt
    trouble: Trouble
    finding: Finding
    start: str  # the folder where the session started
    below: str = ""  # from there to where an earlier `cd` had left the shell
    wandered: bool = False  # the shell has been elsewhere at some point in this session
    age: int = 0  # commands since
    tries: int = 0  # those among them that did more than look around
    edited: bool = False
    between: list[tuple[str, Step]] = []  # steps that worked since, each with its call's id
    progress: Fix | None = None  # a try got past this error, but ran into another
    settled: bool = False
