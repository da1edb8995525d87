"""Counts over a stretch of time."""

import sqlite3
from typing import NamedTuple

from twiceshy.core.lessons import Status


class Commands(NamedTuple):
    run: int
    repeated: int  # that failed with a mistake which an earlier session had made


def commands(db: sqlite3.Connection, start: float, end: float) -> Commands:
    (run,) = db.execute(
        "SELECT count(*) FROM calls WHERE at >= ? AND at < ?", (start, end)
    ).fetchone()
    (repeated,) = db.execute(
        """SELECT count(*) FROM calls WHERE verdict IS NOT NULL AND at >= ? AND at < ? AND EXISTS (
            SELECT 1 FROM evidence AS seen JOIN lessons ON lessons.id = seen.lesson
            WHERE seen.host = calls.host AND seen.call_id = calls.id AND status != ? AND EXISTS (
                SELECT 1 FROM evidence AS earlier WHERE earlier.lesson = seen.lesson
                AND earlier.at < seen.at AND earlier.session != seen.session))""",
        (start, end, Status.REJECTED),
    ).fetchone()
    return Commands(run, repeated)


def tokens_by_day(db: sqlite3.Connection, start: float) -> dict[str, int]:
    """By the local date."""
    sql = (
        "SELECT date(at, 'unixepoch', 'localtime'), sum(tokens) FROM deliveries "
        "WHERE at >= ? GROUP BY 1"
    )
    return dict(map(tuple, db.execute(sql, (start,))))
