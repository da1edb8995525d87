"""The types for health checks and their results."""

import sqlite3
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

from twiceshy.engine.home import Home


class Health(IntEnum):
    OK = 0
    NOTE = 1  # nothing is wrong
    WARNING = 2  # it works, but less well than it could
    FAILED = 3


@dataclass(frozen=True)
class Check:
    subject: str  # a host's name, or `OURS`
    name: str
    health: Health
    text: str  # for a problem, its cause and the next step
    repair: Callable[[], None] | None = None


class Patient(NamedTuple):
    home: Home
    db: sqlite3.Connection
    folder: Path | None  # the user's working directory, for that project's settings
    is_quick: bool = False  # start no program, and read no large file


OURS = "twiceshy"


def verdict(
    subject: str,
    name: str,
    problems: Iterable[str],
    otherwise: str,
    health: Health = Health.FAILED,
    repair: Callable[[], None] | None = None,
) -> Check:
    if text := "\n".join(dict.fromkeys(problems)):
        return Check(subject, name, health, text, repair)
    return Check(subject, name, Health.OK, otherwise)
