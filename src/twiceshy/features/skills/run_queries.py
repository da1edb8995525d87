"""The stored runs of skills: their queries, and how they are reported."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import astuple, dataclass, fields
from enum import StrEnum

from twiceshy.engine.reports.views import Json, timestamp

POOR_RATING = 2
CLOSED, WORKING, ASKING = range(3)  # the last when the agent has ended on a question


class Ending(StrEnum):
    OK = "ok"
    FAILED = "failed"
    BLOCKED = "blocked"


@dataclass
class Run:
    host: str
    id: str  # of its load
    skill: str
    agent: str
    ended: float
    turns: int = 0
    errors: int = 0
    mistakes: int = 0  # errors that were more than a red test or a question answered with no
    blocks: int = 0
    ending: str = Ending.OK
    rating: int = 0  # from 1 to 5, if somebody gave one
    is_open: int = WORKING
    # The remaining fields come from the record of the skill's load.
    session: str = ""
    project: str = ""
    at: float = 0
    path: str = ""

    @property
    def status(self) -> Ending:
        if self.rating:
            return Ending.FAILED if self.rating <= POOR_RATING else Ending.OK
        return Ending(self.ending)


_OWN = len(fields(Run)) - 4
_COLUMNS = ", ".join(field.name for field in fields(Run))


def save(db: sqlite3.Connection, run: Run) -> None:
    """Store the run, which is then due to be analysed."""
    db.execute(f"REPLACE INTO skill_runs VALUES ({'?, ' * _OWN}1)", astuple(run)[:_OWN])


def open_in(db: sqlite3.Connection, session: str) -> list[Run]:
    return _select(db, "session = ? AND is_open", session)


def of_skill(db: sqlite3.Connection, skill: str) -> list[Run]:
    return _select(db, "skill = ?", skill)


def every(db: sqlite3.Connection) -> list[Run]:
    return _select(db, "1")


def new(db: sqlite3.Connection) -> list[Run]:
    return _select(db, "is_new")


def mark_looked_at(db: sqlite3.Connection, skill: str) -> None:
    db.execute("UPDATE skill_runs SET is_new = 0 WHERE is_new AND skill = ?", (skill,))


def has_new(db: sqlite3.Connection) -> bool:
    return db.execute("SELECT 1 FROM skill_runs WHERE is_new").fetchone() is not None


def calls_in(db: sqlite3.Connection, run: Run) -> list[tuple[str, str, str, str | None]]:
    """Return the run's calls, each with its id, command, outcome and verdict."""
    sql = "SELECT id, command, outcome, verdict FROM calls WHERE at BETWEEN ? AND ? AND session = ?"
    return list(map(tuple, db.execute(f"{sql} ORDER BY at", (run.at, run.ended, run.session))))


def chances(db: sqlite3.Connection, since: float, projects: Collection[str]) -> int:
    """Count the sessions that ran a command since then, in these projects or else in any."""
    sql = "SELECT DISTINCT session, project FROM calls WHERE at > ?"
    return len({one for one, at in db.execute(sql, (since,)) if not projects or at in projects})


def _select(db: sqlite3.Connection, where: str, *values: object) -> list[Run]:
    """Return the runs that match the SQL condition, oldest first."""
    sql = f"SELECT {_COLUMNS} FROM skill_runs JOIN skill_loads USING (host, id, skill)"
    return [Run(*row) for row in db.execute(f"{sql} WHERE {where} ORDER BY at", values)]


def summaries(db: sqlite3.Connection) -> Callable[[str], Json]:
    """Return a function from a skill's name to the summary of its runs."""
    runs: dict[str, list[Run]] = defaultdict(list)
    for run in every(db):
        runs[run.skill].append(run)
    return lambda name: summary(runs[name])


def summary(runs: Sequence[Run]) -> Json:
    endings = Counter(run.status for run in runs)
    return {
        "runs": len(runs),
        **{ending.value: endings[ending] for ending in Ending},
        "last_used": timestamp(runs[-1].at) if runs else None,
    }


def view(run: Run) -> Json:
    return {
        "at": timestamp(run.at),
        "host": run.host,
        "session": run.session,
        "status": run.status,
        "turns": run.turns,
        "errors": run.errors,
        "blocked": bool(run.blocks),
        "seconds": round(run.ended - run.at),
        "rating": run.rating or None,
    }
