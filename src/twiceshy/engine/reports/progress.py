"""Is it working for me? What had to be said again, what came back, and what that cost."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import tr
from twiceshy.core.lessons import Kind, Lesson
from twiceshy.core.text import counted
from twiceshy.engine.home import Home
from twiceshy.engine.reports.phrasing import times
from twiceshy.engine.reports.views import Json
from twiceshy.lessons import brief
from twiceshy.lessons.tiers import DAY
from twiceshy.store import lessons, trends
from twiceshy.store.lessons import Summary

DAYS = 30
MOST_NAMED = 3


class Example(NamedTuple):
    lesson: str  # empty for a rule that is only a line in a file
    text: str
    times: int


class Answer(NamedTuple):
    """One figure, worded for both `status` and the overview."""

    label: str
    number: int
    sentence: str
    examples: Sequence[Example] = ()


def measure(
    home: Home,
    db: sqlite3.Connection,
    active: Sequence[Summary],
    is_shown: Callable[[Lesson], bool],
    now: float,
) -> Json:
    """Return the `recent` field of `status --json`."""
    start = now - DAYS * DAY
    repeats = trends.repeats(db, start - DAYS * DAY)

    def summed(ids: set[str]) -> Json:
        own = [one for one in repeats if one.lesson in ids]
        recent = [one for one in own if one.at >= start]
        return {
            "times": len(recent),
            "times_before": len(own) - len(recent),
            "after_brief": sum(one.was_briefed for one in recent),
            "lessons": most_often(db, Counter(one.lesson for one in recent), is_shown),
        }

    said = {one.id for one in active if one.is_said and one.kind is not Kind.REFLECTION}
    stops, (tokens, sessions) = trends.stops(db, start), trends.spent(db, start)
    stops_in_force = {one.id: stops[one.id] for one in active if one.id in stops}
    return {
        "days": DAYS,
        "said_again": summed(said),
        "came_back": summed({one.id for one in active if not one.is_said}),
        "stopped": {
            "times": sum(stops.values()),
            "lessons": most_often(db, stops_in_force, is_shown),
        },
        "cost": {"tokens": tokens, "sessions": sessions, "request": _request_tokens(home)},
    }


def most_often(
    db: sqlite3.Connection, counts: Mapping[str, int], is_shown: Callable[[Lesson], bool]
) -> list[Json]:
    """Return the few lessons with the highest counts, of those that the reader may see."""
    ranked = sorted(counts, key=lambda id: (-counts[id], id))
    found = filter(is_shown, filter(None, (lessons.get(db, id) for id in ranked)))
    return [
        {"id": one.id, "text": str(one.text), "times": counts[one.id]}
        for one in islice(found, MOST_NAMED)
    ]


def _request_tokens(home: Home) -> int:
    """Return the cost of the brief's request for notes, which no delivery records."""
    with suppress(TwiceshyError):  # `status` warns of a broken config
        _, _, (_, cost) = brief.frame(home.load_config().config)
        return cost
    return 0


def answers(recent: Json) -> list[Answer]:
    """Word what was said again, which rules were broken, and which mistakes came back."""
    return [
        _repeated(tr("Said again", "重复叮嘱"), recent["said_again"]),
        _broken(recent["stopped"]),
        _repeated(tr("Mistakes back", "错误再犯"), recent["came_back"]),
    ]


def _repeated(label: str, found: Json) -> Answer:
    number, before, briefed = found["times"], found["times_before"], found["after_brief"]
    parts = [times(number) if number else tr("none", "没有")]
    if briefed:
        parts.append(
            tr(f", {briefed:,} of them despite the brief", f"，其中 {briefed:,} 次已事先告知")
        )
    if before:
        parts.append(
            tr(f"; {before:,} in the {DAYS} days before", f"；再往前 {DAYS} 天有 {before:,} 次")
        )
    return Answer(label, number, "".join(parts), _examples(found))


def _broken(stopped: Json) -> Answer:
    number = stopped["times"]
    sentence = tr(f"guards stopped {counted(number, 'call')}", f"守卫拦下了 {number:,} 次调用")
    return Answer(tr("Rules broken", "违反规则"), number, sentence, _examples(stopped))


def _examples(found: Json) -> list[Example]:
    return [Example(one["id"], one["text"], one["times"]) for one in found["lessons"]]


def cost(recent: Json) -> Answer:
    """Word what twiceshy added to the agents' context."""
    tokens, sessions, request = (recent["cost"][key] for key in ("tokens", "sessions", "request"))
    sentence = tr("no lesson was given", "没有给出过经验")
    if sessions:
        sentence = tr(
            f"about {counted(tokens, 'token')} in {counted(sessions, 'session')}",
            f"{sessions:,} 个会话共约 {tokens:,} 个 token",
        )
    if request:
        sentence += tr(
            f"; asking for notes adds {request} a session", f"；请求笔记每个会话另加 {request} 个"
        )
    return Answer(tr("Cost", "开销"), tokens, sentence)
