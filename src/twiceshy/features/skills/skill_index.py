"""Keeping the index in step with the skills on disk. Reading them is slow, so it is seldom done."""

import hashlib
import os
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from twiceshy.core import language
from twiceshy.core.config import Config
from twiceshy.features.skills import shared_folder
from twiceshy.hosts import HOSTS
from twiceshy.store import projects

KEPT = "skills"  # the index key that caches all skill entries, for the next rebuild to reuse


class Survey(NamedTuple):
    stamp: str  # it changes with anything that the entries are made from
    tops: dict[Path, str]  # the id of each project that has skills
    is_empty: bool


def survey(db: sqlite3.Connection, config: Config) -> Survey:
    folders = dict.fromkeys(one for host in HOSTS.values() for one in host.user_skills(host))
    marks = [mark for folder in folders for mark in _marks(str(folder), "SKILL.md")]
    marks += _marks(str(shared_folder.root()), shared_folder.FILE)
    names = dict.fromkeys(name for host in HOSTS.values() for name in host.project_skills)
    tops, known = {}, projects.every(db)
    for project in known.values():
        top = os.path.expanduser(project.root)
        if top and (own := [mark for n in names for mark in _marks(f"{top}/{n}", "SKILL.md")]):
            tops[Path(top)] = project.id
            marks += own
    settings = (config.skill_hints, config.redact_patterns, language.current())
    stamp = hashlib.sha256(ascii((marks, marks and known, settings)).encode()).hexdigest()
    return Survey(stamp, tops, not marks)


def _marks(folder: str, file: str) -> Iterator[object]:
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        return
    for name in names:
        with suppress(OSError):
            found = os.stat(f"{folder}/{name}/{file}")
            yield folder, name, found.st_mtime_ns, found.st_size


def entries(db: sqlite3.Connection, config: Config, now: Survey, kept: object) -> dict[str, Any]:
    if isinstance(kept, tuple) and kept[0] == now.stamp:
        found: dict[str, Any] = kept[1]
    elif now.is_empty:
        found = {}
    else:
        from twiceshy.features.skills import index_entries

        found = index_entries.read(db, config, now.tops)
    return found | {KEPT: (now.stamp, found)}
