"""The way of one event: through safety and learning, into the store."""

import sqlite3
from collections.abc import Callable

from twiceshy.core.config import Config
from twiceshy.core.events import Event, FileEdit, ShellCall
from twiceshy.core.lessons import Lesson
from twiceshy.learning import failures, shell
from twiceshy.learning.failures import Thread
from twiceshy.learning.screening import Screen
from twiceshy.memory.filing import Filer
from twiceshy.memory.projects import Resolver
from twiceshy.store import history

MAX_STORED_COMMAND = 1_000
Threads = dict[str, Thread]  # one transcript's, by subagent


class Learner:
    def __init__(
        self,
        db: sqlite3.Connection,
        config: Config,
        is_off: Callable[[str], bool],
        on_bug: Callable[[Exception], None],
    ) -> None:
        self._db = db
        self._is_off = is_off
        self._on_bug = on_bug
        self._screen = Screen(config.redact_patterns)
        self._filer = Filer(db)
        self.projects = Resolver(db, config.exclude_projects, self._screen.folder)
        self.commands = 0
        self.failures = 0

    def admits(self, event: Event) -> bool:
        """False for an event that was read before, or that the user keeps from us."""
        # Marked as seen even if switched off, or a fork of that session would bring it back.
        new = history.first_time(self._db, event.origin.host, event.id)
        return new and not self._is_off(event.origin.session)

    def take(self, event: Event, threads: Threads) -> None:
        thread = threads.get(event.origin.agent) or threads.setdefault(event.origin.agent, Thread())
        if isinstance(event, FileEdit):
            failures.note_edit(thread)
        elif isinstance(event, ShellCall) and (
            project := self.projects.of(event.origin, event.cwd)
        ):
            self._take_call(event, project, thread)

    def _take_call(self, call: ShellCall, project: str, thread: Thread) -> None:
        try:
            seen = failures.observe(thread, call, project, self._screen, self._filer.is_known)
        except sqlite3.Error:
            raise
        except Exception as bug:  # one odd command must not hold up all those after it for good
            thread.waiting.clear()
            self._on_bug(bug)
            return
        command = shell.without_contents(seen.call.command)[:MAX_STORED_COMMAND]
        history.add_call(self._db, seen.call, command, project, seen.verdict)
        self.commands += 1
        self.failures += seen.verdict is not None
        for finding in seen.findings:
            self._filer.file(finding)

    def settle(self) -> list[Lesson]:
        """Finish what must commit with the events taken. Returns the newly active or held."""
        history.log_safety(self._db, "redacted", self._screen.redactions)
        self._screen.redactions.clear()
        return self._filer.rewrite()
