"""Which lessons an agent may learn of through our commands: those that the hook could give it."""

import sqlite3
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from twiceshy.core.lessons import Lesson, Scope
from twiceshy.engine.actor import USER, actor
from twiceshy.engine.excluded_projects import why_unwelcome
from twiceshy.engine.home import Home
from twiceshy.lessons.excluded import stopped_lessons
from twiceshy.lessons.projects import project_here
from twiceshy.store import lessons, proposals
from twiceshy.store.lessons import Summary


class Reach:
    """Call it with a lesson. The user reaches all; an agent, those that hold where it works."""

    def __init__(self, db: sqlite3.Connection, folder: Path | None = None) -> None:
        self._db, self._folder = db, folder
        self.is_limited = actor() != USER

    def __call__(self, lesson: Lesson | Summary) -> bool:
        if not self.is_limited:
            return True
        is_here = lesson.scope is not Scope.PROJECT or self._project in lesson.projects
        return is_here and self._is_welcome and lesson.id not in self._stopped

    def has_project(self, id: str) -> bool:
        return not self.is_limited or id in ("", self._project)

    @cached_property
    def _project(self) -> str | None:
        return project_here(self._db, self._folder or Path.cwd())

    @cached_property
    def _is_welcome(self) -> bool:
        return not why_unwelcome(Home.find(), self._folder or Path.cwd())

    @cached_property
    def _stopped(self) -> set[str]:
        return stopped_lessons(self._db, Home.find().load_config().config.exclude_projects)


def first_out_of_reach(home: Home, ids: Iterable[str]) -> str | None:
    """The first of these ids that is another project's lesson, or a proposal about one."""
    with home.store(create=False) as db:
        reach = Reach(db)
        for id in ids:
            proposal = proposals.get(db, id)
            lesson = lessons.get(db, (proposal.lesson or "") if proposal else id)
            if lesson and not reach(lesson):
                return id
    return None
