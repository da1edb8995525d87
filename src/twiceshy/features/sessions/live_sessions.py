"""The sessions that hooks have reported, and which lessons hold in each."""

import contextlib
import sqlite3
import time
from pathlib import Path
from typing import NamedTuple

from twiceshy.core.lessons import Lesson, Scope
from twiceshy.engine.home import Home
from twiceshy.hook import presence
from twiceshy.hook.places import ANY, domains_of, holds
from twiceshy.hook.project import is_excluded
from twiceshy.lessons import scopes
from twiceshy.lessons.projects import exclusions, project_here

HOURS = 24  # a host that is killed never says that its session has ended


class Session(NamedTuple):
    host: str
    id: str
    folder: Path
    last_active: float
    has_ended: bool


def recent(home: Home) -> list[Session]:
    """Return the recent sessions, latest first. Ended ones are included, as they can be resumed."""
    excluded = exclusions(home.load_config().config.exclude_projects)
    found = []
    for file in (home.folder / presence.LIVE).glob("*"):
        with contextlib.suppress(OSError, ValueError):
            if (at := file.stat().st_mtime) > time.time() - HOURS * 3600:
                host, id, folder, _ = file.read_bytes().decode(errors="replace").split("\0", 3)
                if not is_excluded(folder, excluded):
                    found.append(Session(host, id, Path(folder), at, file.suffix == presence.ENDED))
    oldest_first = sorted(found, key=lambda one: (not one.has_ended, one.last_active))
    latest = {one.id: one for one in oldest_first}
    return sorted(latest.values(), key=lambda one: -one.last_active)


def belongs(db: sqlite3.Connection, lesson: Lesson, session: Session) -> bool:
    if lesson.recall.host not in ("", session.host):
        return False
    here = {ANY, project_here(db, session.folder) or ""}
    if lesson.scope is Scope.DOMAIN:
        files = tuple(scopes.domain_named(lesson.domain).files.split())
        here |= domains_of(str(session.folder), {lesson.domain: files})
    wanted = (ANY,) if lesson.recall.portable else scopes.held_in(lesson)
    return holds(wanted, scopes.barred(lesson), here)
