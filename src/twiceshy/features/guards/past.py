"""Trying a guard on what agents have already done, through the hook's own check."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator

from twiceshy.core.lessons import Guard, Lesson
from twiceshy.features.guards import compiler
from twiceshy.hook import guard_sieve
from twiceshy.hook.moment import GUARD, Moment
from twiceshy.hook.project import alias
from twiceshy.hook.recall import recall
from twiceshy.lessons import scopes
from twiceshy.lessons.projects import index_entries
from twiceshy.store import projects
from twiceshy.store.calls import Action


def suspects(guarded: list[tuple[Lesson, Guard]], done: Iterable[Action]) -> Iterator[Action]:
    sieve = compiler.entries_of(guarded)["guard words"]
    for one in done:
        if guard_sieve.catches(sieve, json.dumps([one.command, one.path, one.folder]).encode()):
            yield one


def stopped(
    db: sqlite3.Connection, lesson: Lesson, guard: Guard, done: Iterable[Action]
) -> Iterator[Action]:
    """A command whose folder is gone is taken to start at its project's top."""
    entries = compiler.entries_of([(lesson, guard)]) | index_entries(db)
    entries["domains"] = {lesson.domain: tuple(scopes.domain_named(lesson.domain).files.split())}
    known = projects.every(db)
    for one in suspects([(lesson, guard)], done):
        project = known.get(one.project)
        folder = os.path.expanduser(project.root if project else "")
        if not os.path.isdir(folder):
            folder = folder or f"/{one.project}/gone"
            entries[alias("folder", folder)] = one.project
        moment = Moment(GUARD, one.host, one.session, folder)
        if os.path.isdir(cwd := os.path.expanduser(one.folder)):
            moment.cwd = cwd
        moment.command, moment.paths = one.command, [one.path]
        if recall(moment, entries.get, list):
            yield one
