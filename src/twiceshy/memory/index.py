"""Precomputing everything that the hook will look up. `hook.recall` reads these entries."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from twiceshy.core.config import Config
from twiceshy.core.lessons import Lesson, Scope, Status, Tier
from twiceshy.hook.recall import ANY
from twiceshy.hosts import HOSTS
from twiceshy.memory import brief
from twiceshy.memory.projects import exclusions
from twiceshy.store import lessons, projects


def entries(
    db: sqlite3.Connection, config: Config, project_configs: Mapping[str, Config]
) -> dict[str, Any]:
    ranked = sorted(lessons.every(db, Status.ACTIVE), key=brief.rank)
    found: dict[str, Any] = dict(projects.aliases(db))
    found["excluded"] = exclusions(config.exclude_projects)
    for project, own in {ANY: config, **project_configs}.items():
        found[f"limits:{project}"] = (own.hint_tokens, own.prompt_tokens)
    lists: dict[str, list[object]] = defaultdict(list)
    for rank, lesson in enumerate(ranked):
        hints = (brief.hint(lesson, from_elsewhere=elsewhere) for elsewhere in (False, True))
        found[f"lesson:{lesson.id}"] = (_scopes(lesson), *hints)
        for key, entry in (*_triggers(lesson, rank), *_cues(lesson)):
            lists[key].append(entry)
    return found | lists | dict(_briefs(ranked, config, project_configs))


def _scopes(lesson: Lesson) -> tuple[str, ...]:
    return (ANY,) if lesson.scope is Scope.GLOBAL else lesson.projects


def _triggers(lesson: Lesson, rank: int) -> Iterator[tuple[str, object]]:
    host = lesson.recall.host or ANY
    for trigger in lesson.recall.triggers:
        how = (trigger.needle, trigger.signatures, trigger.condition, trigger.unless)
        entry = (rank, lesson.id, host, *how)
        for project in lesson.projects:
            yield f"error:{project}:{ANY if trigger.any_program else trigger.program}", entry
        if lesson.recall.portable:
            yield f"error:{ANY}:{trigger.program or ANY}", entry


def _cues(lesson: Lesson) -> Iterator[tuple[str, object]]:
    if (cue := lesson.recall.cue) and lesson.tier is not Tier.COLD:
        entry = (lesson.id, _scopes(lesson), lesson.recall.host or ANY, cue.phrases, cue.needed)
        for word in dict.fromkeys(phrase.partition(" ")[0] for phrase in cue.phrases):
            yield f"cue:{word}", entry


def _briefs(
    ranked: list[Lesson], config: Config, project_configs: Mapping[str, Config]
) -> Iterator[tuple[str, object]]:
    by_scope: dict[str, list[Lesson]] = defaultdict(list)
    for lesson in ranked:
        for scope in _scopes(lesson) if lesson.tier is not Tier.COLD else ():
            by_scope[scope].append(lesson)
    everywhere = by_scope.pop(ANY, [])
    for scope in {ANY, *by_scope, *project_configs}:
        here = sorted(by_scope.get(scope, []) + everywhere, key=brief.rank)
        budget = project_configs.get(scope, config).brief_tokens
        for host in HOSTS:
            fitting = [lesson for lesson in here if lesson.recall.host in ("", host)]
            yield f"brief:{scope}:{host}", brief.brief(fitting, budget)
