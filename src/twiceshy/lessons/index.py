"""Precomputing everything that the hook will look up. `hook.recall` reads these entries."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from twiceshy.core.config import Config
from twiceshy.core.lessons import Cue, Lesson, Scope, Status, Tier
from twiceshy.hook.brief import FRAME, OBSERVED, SAID
from twiceshy.hook.first_use import Subject
from twiceshy.hook.places import ANY
from twiceshy.hosts import HOSTS
from twiceshy.lessons import brief, inboxes, scopes, subjects
from twiceshy.lessons.excluded import exclusions, stopped_lessons
from twiceshy.lessons.projects import index_entries
from twiceshy.store import lessons


def entries(
    db: sqlite3.Connection,
    config: Config,
    project_configs: Mapping[str, Config],
    more_entries: Callable[[sqlite3.Connection, Sequence[Lesson]], dict[str, Any]],
    daily_limit: int | None = None,
) -> dict[str, Any]:
    stopped = stopped_lessons(db, config.exclude_projects)
    given = (one for one in lessons.every(db, Status.ACTIVE) if one.id not in stopped)
    ranked = sorted(given, key=brief.rank)
    found: dict[str, Any] = index_entries(db)
    found |= more_entries(db, ranked)
    for key, queued in inboxes.entries(db).items():
        found[key] = [message for message in queued if message[1] not in stopped]
    if daily_limit is not None:
        found["budget"] = (daily_limit, {one.id for one in ranked if one.tier is Tier.HOT})
    found["paths"] = {one.id: one.recall.paths for one in ranked if one.recall.paths}
    found["excluded"] = exclusions(config.exclude_projects)
    domains = {lesson.domain for lesson in ranked if lesson.scope is Scope.DOMAIN}
    found["domains"] = {name: tuple(scopes.domain_named(name).files.split()) for name in domains}
    for host in {host for lesson in ranked for host in lesson.recall.loaded_by}:
        found[f"loaded by:{host}"] = {one.id for one in ranked if host in one.recall.loaded_by}
    found |= {f"instructions:{name}": host.loading() for name, host in HOSTS.items()}
    for project, own in {ANY: config, **project_configs}.items():
        found[f"limits:{project}"] = (own.hint_tokens, own.prompt_tokens)
    lists: dict[str, list[object]] = defaultdict(list)
    # Which of two lessons an error belongs to does not depend on which has helped more.
    for rank, lesson in enumerate(sorted(ranked, key=lambda one: brief.rank(one, by_record=False))):
        hints = (brief.hint(lesson, from_elsewhere=elsewhere) for elsewhere in (False, True))
        found[f"lesson:{lesson.id}"] = (_projects(lesson), *hints)
        for key, entry in (*_triggers(lesson, rank), *_cues(lesson)):
            lists[key].append(entry)
    for key, entry in _subjects(ranked):
        lists[key].append(entry)
        found["has subjects"] = True
    return found | lists | dict(_briefs(ranked, config, project_configs))


def _projects(lesson: Lesson) -> tuple[str, ...]:
    return scopes.held_in(lesson) if lesson.scope is Scope.PROJECT else (ANY,)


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
    cues = [(lesson.recall.cue, scopes.held_in(lesson))] if lesson.recall.cue else []
    if brief.is_the_users(lesson):
        cues += [(cue, scopes.held_in(lesson)) for cue in subjects.cues(lesson.text.en)]
    if lesson.scope is Scope.DOMAIN:
        cues.append((Cue(tuple(scopes.domain_named(lesson.domain).words.split()), 1), (ANY,)))
    for cue, wanted in cues if lesson.tier is not Tier.COLD else ():
        where = (wanted, scopes.barred(lesson), lesson.recall.host or ANY)
        for word in dict.fromkeys(phrase.partition(" ")[0] for phrase in cue.phrases):
            yield f"cue:{word}", (lesson.id, *where, cue.phrases, cue.needed)


def _subjects(ranked: list[Lesson]) -> Iterator[tuple[str, Subject]]:
    """Yield each rule under its programs, and under the rarest name in each of its paths."""
    rules = [one for one in ranked if one.is_said and one.tier is not Tier.COLD]
    about = [subjects.of(one.text.en) for one in rules]
    uses = Counter(name for one in about for path in one.paths for name in path.split("/"))
    for lesson, (paths, programs, _) in zip(rules, about, strict=True):
        where = (scopes.held_in(lesson), scopes.barred(lesson), lesson.recall.host or ANY)
        for program in programs:
            yield f"about:{program}", (lesson.id, *where, "", program)
        for path in paths:
            names = [name for name in path.split("/") if name.strip(".~") and "*" not in name]
            key = min(names, key=uses.__getitem__, default=f"*.{path.rpartition('.')[2]}")
            pattern = path if path.startswith(("/", "~", "./")) else f"**/{path}"
            yield f"about:{key}", (lesson.id, *where, pattern, "")


def _briefs(
    ranked: list[Lesson], config: Config, project_configs: Mapping[str, Config]
) -> Iterator[tuple[str, object]]:
    by_project: dict[str, list[Lesson]] = defaultdict(list)
    for lesson in ranked:
        is_briefed = lesson.tier is not Tier.COLD and not lesson.recall.at_failure_only
        for project in _projects(lesson) if is_briefed else ():
            by_project[project].append(lesson)
    everywhere = by_project.pop(ANY, [])
    for project in {ANY, *by_project, *project_configs}:
        here = sorted(by_project.get(project, []) + everywhere, key=brief.rank)
        own = project_configs.get(project, config)
        parts = (*brief.drafts(here, own), brief.frame(own))
        yield from zip((f"{key}:{project}" for key in (SAID, OBSERVED, FRAME)), parts, strict=True)
