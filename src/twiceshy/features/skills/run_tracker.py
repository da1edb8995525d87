"""Following each run of a skill: from its load to the user's next request."""

import sqlite3
from collections.abc import Callable

from twiceshy.core.events import Event, FileEdit, Outcome, Prompt, Reply, ShellCall, ToolCall
from twiceshy.detect import programs, shell
from twiceshy.detect.observation import Observation
from twiceshy.features.skills import run_queries
from twiceshy.features.skills.run_queries import ASKING, CLOSED, WORKING, Ending, Run
from twiceshy.hosts import skill_use, tools
from twiceshy.store import skill_loads, skills
from twiceshy.store.skill_loads import Load

LONGEST_PAUSE = 3600
_STOPPED = (Outcome.BLOCKED, Outcome.NOT_RUN, Outcome.INTERRUPTED)


class Tracker:
    def __init__(self, db: sqlite3.Connection, redact_path: Callable[[str], str]) -> None:
        self._db = db
        self._redact_path = redact_path
        self._open: dict[str, list[Run]] = {}  # by session
        self._changed: dict[int, Run] = {}

    def record(self, event: Event, project: str, seen: Observation) -> None:
        """Update the open runs, start one for each skill loaded, and store any skill request."""
        self._note(event, seen)
        for use in skill_use.in_event(event):
            origin, words = event.origin, map(self._redact_path, use)
            load = (origin.host, event.id, origin.session, project, event.at, *words)
            self._begin(Load._make(load), origin.agent)
        if seen.skill_request:
            asked = (event.origin.host, event.id, event.origin.session, project, event.at)
            skills.add_request(self._db, skills.Request(*asked, *seen.skill_request))

    def _note(self, event: Event, seen: Observation) -> None:
        session = event.origin.session
        if (runs := self._open.get(session)) is None:
            runs = self._open[session] = run_queries.open_in(self._db, session)
        for run in runs:
            if run.is_open and run.agent == event.origin.agent and event.at >= run.at:
                _advance(run, event, seen)
                self._changed[id(run)] = run

    def _begin(self, load: Load, agent: str) -> None:
        """Record the load, and start a run unless the skill is already running.

        Call it after `_note`.
        """
        runs = self._open[load.session] = [one for one in self._open[load.session] if one.is_open]
        is_running = any((one.skill, one.agent) == (load.skill, agent) for one in runs)
        if skill_loads.add(self._db, load) and not is_running:
            runs.append(run := Run(load.host, load.id, load.skill, agent, load.at, at=load.at))
            self._changed[id(run)] = run

    def save(self) -> None:
        for run in self._changed.values():
            run_queries.save(self._db, run)
        self._changed.clear()


def _advance(run: Run, event: Event, seen: Observation) -> None:
    if event.at - run.ended > LONGEST_PAUSE:
        run.is_open = CLOSED
    elif isinstance(event, Prompt):
        if event.after:
            run.blocks += run.ending != Ending.BLOCKED
            run.ending = Ending.BLOCKED
        # A host may write the skill down before the prompt that called it.
        goes_on = not event.after and (not run.turns or run.is_open == ASKING)
        run.is_open = WORKING if goes_on else CLOSED
    elif isinstance(event, ShellCall | ToolCall | FileEdit | Reply) and _is_turn(event):
        run.turns += 1
        run.ended = max(run.ended, event.at)
        asks = isinstance(event, Reply) and event.text.rstrip(" *\n").endswith(("?", "？"))
        run.is_open = ASKING if asks else WORKING
        if isinstance(event, ShellCall | ToolCall):
            _count(run, event, seen)


def _is_turn(event: Event) -> bool:
    """Return whether the event counts as a turn of the run.

    A call of the host's local tools, such as reading a file, counts only if it fails.
    """
    if not isinstance(event, ToolCall) or event.outcome in (Outcome.FAILED, Outcome.BLOCKED):
        return True
    return tools.is_remote(event.tool) or event.tool in tools.SKILL_TOOLS


def _count(run: Run, call: ShellCall | ToolCall, seen: Observation) -> None:
    is_mistake = bool(seen.findings) if isinstance(call, ToolCall) else seen.verdict is not None
    has_failed = is_mistake or call.outcome is Outcome.FAILED
    if call.outcome in _STOPPED:
        run.blocks += 1
        run.ending = Ending.BLOCKED
        return
    run.errors += has_failed
    run.mistakes += is_mistake and not seen.verdict
    ending = Ending.FAILED if has_failed else Ending.OK
    if ending != run.ending and call.outcome is not Outcome.UNKNOWN and _is_work(call):
        run.ending = ending


def _is_work(call: ShellCall | ToolCall) -> bool:
    """Return whether the call can decide how the run ended. A call that only looks cannot."""
    if isinstance(call, ToolCall):
        return call.tool.startswith("mcp__")
    return not all(map(programs.only_looks, shell.steps(call.command, call.cwd, call.dialect)))
