"""Trends over time: repeated mistakes by week, and tokens by day."""

import time
from datetime import date, timedelta
from itertools import dropwhile
from typing import NamedTuple

from twiceshy.engine.home import Home
from twiceshy.store import trends

MOST_WEEKS, FEWEST_WEEKS = 26, 8  # calls are kept for 180 days
DAYS = 30
FEW_COMMANDS = 50  # in a week with fewer, one mistake moves the rate by more than 2


class Week(NamedTuple):
    monday: date
    commands: int
    repeated: int

    @property
    def rate(self) -> float:
        """Repeated mistakes per 100 commands."""
        return 100 * self.repeated / self.commands if self.commands else 0

    @property
    def is_thin(self) -> bool:
        return self.commands < FEW_COMMANDS


class Day(NamedTuple):
    day: date
    tokens: int


def weeks(home: Home, today: date) -> list[Week]:
    """Return the weekly counts, oldest first.

    Leading weeks with no commands are dropped, but at least FEWEST_WEEKS remain.
    """
    monday = today - timedelta(days=today.weekday())
    mondays = [monday - timedelta(weeks=ago) for ago in reversed(range(MOST_WEEKS))]
    with home.store(create=False) as db:
        found = [
            Week(day, *trends.commands(db, _start(day), _start(day + timedelta(weeks=1))))
            for day in mondays
        ]
    older, latest = found[:-FEWEST_WEEKS], found[-FEWEST_WEEKS:]
    return [*dropwhile(lambda week: not week.commands, older), *latest]


def days(home: Home, today: date) -> list[Day]:
    every = [today - timedelta(days=ago) for ago in reversed(range(DAYS))]
    with home.store(create=False) as db:
        spent = trends.tokens_by_day(db, _start(every[0]))
    return [Day(day, spent.get(day.isoformat(), 0)) for day in every]


def _start(day: date) -> float:
    return time.mktime(day.timetuple())
