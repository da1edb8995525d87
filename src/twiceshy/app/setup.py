"""Putting our hooks, MCP server and skill into the hosts' settings, and taking them out."""

import contextlib
import os
import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Protocol

from twiceshy.app import launcher
from twiceshy.app.actor import USER, actor
from twiceshy.app.home import Home
from twiceshy.app.publishing import HAS_TOOLS, publish
from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import tr
from twiceshy.files.editor import Edit
from twiceshy.hosts import HOSTS, hooks, servers, skill
from twiceshy.hosts.base import Host
from twiceshy.store import journal
from twiceshy.store.database import set_meta

ATTEMPTS = 4  # at a file that its host is rewriting


class Part(Enum):
    HOOKS = auto()
    SERVER = auto()
    SKILL = auto()


class _Installable(Protocol):
    def plan_uninstall(self, host: Host, db: sqlite3.Connection | None) -> Edit: ...
    def apply_install(self, db: sqlite3.Connection | None, edit: Edit, actor: str) -> None: ...
    def apply_uninstall(self, db: sqlite3.Connection | None, edit: Edit, actor: str) -> None: ...


_PARTS: dict[Part, _Installable] = {Part.HOOKS: hooks, Part.SERVER: servers, Part.SKILL: skill}
_Planner = Callable[[Host, Part], Edit]


@dataclass(frozen=True)
class Step:
    host: Host
    part: Part
    edit: Edit

    @property
    def is_theirs(self) -> bool:
        return self.part is Part.SKILL and skill.is_theirs(self.edit)

    def diff(self) -> str:
        return servers.diff(self.edit) if self.part is Part.SERVER else self.edit.diff()


@dataclass
class Plan:
    steps: list[Step] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # one step's must not stop the others

    @property
    def changes(self) -> bool:
        return any(step.edit.changes for step in self.steps)


def chosen_hosts(names: Sequence[str]) -> list[Host]:
    """Those named, or else those on this machine."""
    return [host for host in HOSTS.values() if (host.name in names if names else host.is_present)]


def plan_install(home: Home, hosts: Sequence[Host]) -> Plan:
    home.load_config()  # a broken config would keep the hooks silent, so say so before anything
    return _plan(hosts, list(Part), _installer(home))


def install(home: Home, plan: Plan) -> None:
    with home.store() as db, journal.operation(actor()):
        launcher.write(home)
        publish(home, db)
        _apply(
            plan, _installer(home), lambda part, edit: _PARTS[part].apply_install(db, edit, actor())
        )
        _note_tools(home, db)


def plan_uninstall(home: Home, names: Sequence[str]) -> Plan:
    if actor() != USER:
        raise TwiceshyError(
            tr(
                "An agent is running this command, and it would switch off every guard. Ask the "
                "user to run `twiceshy uninstall` in their own terminal.",
                "这条命令由智能体运行，而它会关闭所有守卫。请让用户在自己的终端里运行 `twiceshy "
                "uninstall`。",
            )
        )
    hosts = [host for host in HOSTS.values() if host.name in names or not names]
    with contextlib.ExitStack() as stack:
        # Backwards, so that a folder made by the first step is empty when that step is reversed.
        return _plan(hosts, list(reversed(Part)), _remover(_store_if_usable(home, stack)))


def uninstall(home: Home, plan: Plan) -> None:
    with contextlib.ExitStack() as stack, journal.operation(actor()):
        db = _store_if_usable(home, stack)
        _apply(
            plan, _remover(db), lambda part, edit: _PARTS[part].apply_uninstall(db, edit, actor())
        )
        if db and home.store_file.exists():
            # Our entries are out by now, even if the config is broken or the disk is full.
            with contextlib.suppress(TwiceshyError, OSError, sqlite3.Error):
                _note_tools(home, db)
    # Sessions that are still open go on calling the launcher, until it is gone.
    if not any(hooks.is_installed(host, launcher.path(home)) for host in HOSTS.values()):
        launcher.path(home).unlink(missing_ok=True)
    server = launcher.server_path(home)
    if all(servers.standing(host, server) is servers.Standing.MISSING for host in HOSTS.values()):
        server.unlink(missing_ok=True)


def is_a_hosts(edit: Edit) -> bool:
    """Is it of a file that holds a host's hooks or servers?"""
    files = (f for h in HOSTS.values() for f in (hooks.settings_file(h), h.servers_file(h)))
    return any(Path(os.path.realpath(file)) == edit.real_path for file in files)


def follow_settings(home: Home, db: sqlite3.Connection) -> None:
    """After an undo has put our entries back into such a file, or taken them out."""
    launcher.write(home)
    _note_tools(home, db)


def left_to_do(plan: Plan) -> list[str]:
    """What only the user can do before the hooks run."""
    chores = []
    for step in (step for step in plan.steps if step.part is Part.HOOKS):
        host = step.host
        if obstacle := hooks.obstacle(host):
            chores.append(obstacle)
        if step.edit.changes:
            chores.append(
                tr(f"{host.title}: {host.after_install}", f"{host.title}：{host.after_install}")
            )
    return chores


def _installer(home: Home) -> _Planner:
    def edit_for(host: Host, part: Part) -> Edit:
        if part is Part.HOOKS:
            return hooks.plan_install(host, launcher.path(home))
        if part is Part.SERVER:
            return servers.plan_install(host, launcher.server_path(home))
        return skill.plan_install(host)

    return edit_for


def _remover(db: sqlite3.Connection | None) -> _Planner:
    return lambda host, part: _PARTS[part].plan_uninstall(host, db)


def _plan(hosts: Sequence[Host], parts: Sequence[Part], edit_for: _Planner) -> Plan:
    plan = Plan()
    for host in hosts:
        for part in parts:
            try:
                plan.steps.append(Step(host, part, edit_for(host, part)))
            except TwiceshyError as error:
                plan.problems.append(str(error))
    return plan


def _apply(plan: Plan, edit_for: _Planner, write: Callable[[Part, Edit], None]) -> None:
    """A step that fails moves from the plan's steps to its problems."""
    for step in [step for step in plan.steps if step.edit.changes]:
        try:
            _take(step, edit_for, write)
        except TwiceshyError as error:
            plan.steps.remove(step)
            plan.problems.append(str(error))


def _take(step: Step, edit_for: _Planner, write: Callable[[Part, Edit], None]) -> None:
    """An open session rewrites its host's settings at any time, also while the user is asked."""
    edit = step.edit
    for attempt in range(1, ATTEMPTS + 1):
        try:
            write(step.part, edit)
            return
        except TwiceshyError:
            stale, edit = edit, edit_for(step.host, step.part)
            if edit == stale or attempt == ATTEMPTS:
                raise


def _note_tools(home: Home, db: sqlite3.Connection) -> None:
    """An agent is nudged only where it has the tools to answer with."""
    for host in HOSTS.values():
        standing = servers.standing(host, launcher.server_path(home))
        set_meta(db, HAS_TOOLS + host.name, "1" if standing is servers.Standing.REGISTERED else "")
    publish(home, db)


def _store_if_usable(home: Home, stack: contextlib.ExitStack) -> sqlite3.Connection | None:
    """A damaged store must not keep the hooks in."""
    try:
        return stack.enter_context(home.store(create=False))
    except TwiceshyError:
        return None
