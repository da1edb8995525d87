"""What twiceshy needs to know about one kind of proposal."""

import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from twiceshy.core.language import Wording
from twiceshy.engine.home import Home
from twiceshy.store import proposals
from twiceshy.store.proposals import Proposal


class Shown(NamedTuple):
    reason: str = ""  # why it is proposed, and what a yes will do
    diff: str = ""  # the exact change, as things stand now
    text: str = ""  # what it is about, if that is no lesson


def decline(_home: Home, db: sqlite3.Connection, proposal: Proposal) -> None:
    """We never propose it again. An agent may ask again."""
    if "by" not in proposal.detail:
        proposals.decline(db, proposal.id)


@dataclass(frozen=True)
class Action:
    asked: Wording  # completes "An agent asks to ..."
    show: Callable[[Home, sqlite3.Connection, Proposal], Shown]
    # These run as the user, in one journal operation and outside any transaction.
    accept: Callable[[Home, sqlite3.Connection, Proposal], None]
    reject: Callable[[Home, sqlite3.Connection, Proposal], None] = decline
    deletes: bool = False  # a yes cannot be undone, so it is never given in bulk
