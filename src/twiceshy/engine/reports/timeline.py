"""All that happened to one lesson, newest first."""

from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from twiceshy.core.language import Wording, tr
from twiceshy.engine.home import Home
from twiceshy.engine.reports import changes, phrasing, views
from twiceshy.engine.reports.phrasing import Rows
from twiceshy.engine.reports.views import Json
from twiceshy.hook.moment import FAILURE, GUARD, PROMPT, SKILL, START, USE
from twiceshy.hosts.discovery import title_of
from twiceshy.store import deliveries

MOST = 50  # of each kind
_GIVEN = {
    START: Wording("Given in a brief", "在简报中给出"),
    PROMPT: Wording("Given at a prompt", "在提问时给出"),
    FAILURE: Wording("Given after a failure", "在失败之后给出"),
    SKILL: Wording("Given as a skill loaded", "在加载技能时给出"),
    USE: Wording("Given as its subject came up", "在用到相关路径或程序时给出"),
    GUARD: Wording("Stopped a call", "拦下了一次调用"),
}


class Happening(NamedTuple):
    at: str
    kind: Literal["seen", "given", "changed"]
    title: str
    detail: str
    rows: Rows
    times: int = 1


def of_lesson(home: Home, lesson: Json) -> list[Happening]:
    every = [*_changed(home, lesson["id"]), *_given(home, lesson["id"]), *_seen(lesson)]
    every.sort(key=lambda one: one.at, reverse=True)
    # A brief at every start would otherwise bury the rest.
    runs = groupby(every, lambda one: one.title if one.kind == "given" else id(one))
    return [_as_one(list(run)) for _, run in runs]


def _as_one(run: list[Happening]) -> Happening:
    hosts = tr(", ", "、").join(dict.fromkeys(one.detail for one in run))
    return run[0]._replace(detail=hosts, times=len(run))


def _seen(lesson: Json) -> Iterator[Happening]:
    for one in reversed(lesson["evidence"][-MOST:]):
        title = tr("Said", "被提到") if one["by"] else tr("Seen", "出现")
        yield Happening(one["at"], "seen", title, *phrasing.sighting(one))


def _given(home: Home, id: str) -> Iterator[Happening]:
    with home.store(create=False) as db:
        found = deliveries.latest(db, id, MOST)
    for one in found:
        host = title_of(one.host)
        title = str(_GIVEN.get(one.moment, _GIVEN[PROMPT]))
        yield Happening(views.timestamp(one.at), "given", title, host, [])


def _changed(home: Home, id: str) -> Iterator[Happening]:
    for entry in changes.log(home, id, MOST):
        title, rows = changes.headline(entry), changes.changed(entry)
        yield Happening(entry["at"], "changed", title, entry["why"], rows)
