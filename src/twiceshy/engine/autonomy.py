"""The table of autonomy: which changes are made at once, and which wait for the user."""

from enum import Enum, auto
from typing import NamedTuple

from twiceshy.core.config import Config
from twiceshy.engine.actor import USER
from twiceshy.engine.home import Home
from twiceshy.store.journal import ITSELF


class Risk(Enum):
    """What is at stake in a change. Every operation names one."""

    ROUTINE = auto()  # record, cool down, archive
    OWN_SKILL = auto()  # install or patch a skill that we generated
    INSTRUCTIONS = auto()  # make a lesson hot, or write our block in an instruction file
    DECISION = auto()  # accept, reword, delete, guard, share, trust, change a setting
    DOUBTFUL = auto()  # a generated change that must be read in `review`, whoever asked for it
    USER_ONLY = auto()  # it cannot be stored as a proposal: undo, import, join projects


class Handling(Enum):
    DONE = auto()
    DONE_IF_AUTO = auto()  # with `autonomy: auto`; otherwise proposed
    PROPOSED = auto()
    REFUSED = auto()


class _Row(NamedTuple):
    user: Handling
    agent: Handling
    upkeep: Handling


_TABLE = {
    Risk.ROUTINE: _Row(Handling.DONE, Handling.DONE, Handling.DONE),
    Risk.OWN_SKILL: _Row(Handling.DONE, Handling.DONE_IF_AUTO, Handling.DONE_IF_AUTO),
    Risk.INSTRUCTIONS: _Row(Handling.DONE, Handling.PROPOSED, Handling.DONE_IF_AUTO),
    Risk.DECISION: _Row(Handling.DONE, Handling.PROPOSED, Handling.PROPOSED),
    Risk.DOUBTFUL: _Row(Handling.PROPOSED, Handling.PROPOSED, Handling.PROPOSED),
    Risk.USER_ONLY: _Row(Handling.DONE, Handling.REFUSED, Handling.REFUSED),
}


def handling(home: Home, risk: Risk, by: str) -> Handling:
    """Return DONE, PROPOSED or REFUSED for a change that this actor asks for."""
    row = _TABLE[risk]
    found = {USER: row.user, ITSELF: row.upkeep}.get(by, row.agent)
    if found is not Handling.DONE_IF_AUTO:
        return found
    return Handling.DONE if home.load_config().config.autonomy == "auto" else Handling.PROPOSED


def is_automatic(config: Config, risk: Risk) -> bool:
    """Return whether upkeep makes such a change without asking."""
    way = _TABLE[risk].upkeep
    return way is Handling.DONE or (way is Handling.DONE_IF_AUTO and config.autonomy == "auto")
