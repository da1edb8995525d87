"""Record which local lesson each version of a shared file became. It stores hashes, never text."""

import sqlite3
from pathlib import Path

import msgspec
from msgspec import Struct

from twiceshy.features.team.folder import File, digest
from twiceshy.store.database import get_meta, set_meta

_KEY = "team links"
LIVE, RETIRED, GONE = "live", "retired", "gone"


class Link(Struct, frozen=True, array_like=True):
    lesson: str  # empty if it became none
    project: str  # empty for the team repository
    name: str
    words: str
    at: float
    state: str = GONE  # when it was last looked at


def name_of(project: str, path: Path) -> str:
    return digest(f"{project} {path.name}")


def key_of(project: str, file: File) -> str:
    return digest(f"{name_of(project, file.path)} {file.digest}")


def load(db: sqlite3.Connection) -> dict[str, Link]:
    return msgspec.json.decode(get_meta(db, _KEY) or "{}", type=dict[str, Link])


def save(db: sqlite3.Connection, links: dict[str, Link]) -> None:
    set_meta(db, _KEY, msgspec.json.encode(links).decode())
