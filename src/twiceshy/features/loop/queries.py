"""Stores each lesson's state in the loop. Its count, dates and words are kept in its evidence."""

import sqlite3
from enum import StrEnum

import msgspec

from twiceshy.core.language import Wording


class State(StrEnum):
    WATCHING = "watching"
    PUSHING = "pushing"  # saved before the push, so the next run can finish after a crash
    PROPOSED = "proposed"
    MERGED = "merged"
    REJECTED = "rejected"


class Entry(msgspec.Struct, frozen=True):
    lesson: str
    state: State = State.WATCHING
    skill: str = ""
    wording: str = ""  # as it was proposed
    branch: str = ""
    url: str = ""
    note: Wording = Wording()  # why it waits, though it qualifies


def every(db: sqlite3.Connection) -> list[Entry]:
    return [
        Entry(id, State(state), skill, wording, branch, url, msgspec.json.decode(why, type=Wording))
        for id, state, skill, wording, branch, url, why in db.execute("SELECT * FROM themes")
    ]


def save(db: sqlite3.Connection, entry: Entry) -> None:
    row = (*msgspec.structs.astuple(entry)[:-1], msgspec.json.encode(entry.note).decode())
    db.execute("INSERT OR REPLACE INTO themes VALUES (?, ?, ?, ?, ?, ?, ?)", row)


def ended(db: sqlite3.Connection) -> dict[str, State]:
    """Return the state of each merged or rejected theme, keyed by its lesson's current id."""
    rows = db.execute(
        "SELECT coalesce(lesson_aliases.lesson, themes.lesson), state FROM themes "
        "LEFT JOIN lesson_aliases ON alias = themes.lesson WHERE state IN (?, ?) ORDER BY state",
        (State.MERGED, State.REJECTED),
    )
    return {id: State(state) for id, state in rows}
