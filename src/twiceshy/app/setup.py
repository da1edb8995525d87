"""Putting our hooks into the hosts' settings, and taking them out."""

import contextlib
import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from twiceshy.app import launcher
from twiceshy.app.actor import actor
from twiceshy.app.home import Home
from twiceshy.app.publishing import publish
from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import tr
from twiceshy.files.editor import Edit
from twiceshy.hosts import HOSTS, hooks
from twiceshy.hosts.base import Host


@dataclass
class Plan:
    edits: list[tuple[Host, Edit]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # one host's must not stop the others

    @property
    def changes(self) -> bool:
        return any(edit.changes for _, edit in self.edits)


def chosen_hosts(names: Sequence[str]) -> list[Host]:
    """Those named, or else those on this machine."""
    return [host for host in HOSTS.values() if (host.name in names if names else host.is_present)]


def plan_install(home: Home, hosts: Sequence[Host]) -> Plan:
    home.load_config()  # a broken config would keep the hooks silent, so say so before anything
    return _plan(hosts, lambda host: hooks.plan_install(host, launcher.path(home)))


def install(home: Home, plan: Plan) -> None:
    with home.store() as db:
        launcher.write(home)
        publish(home, db)
        _apply(plan, lambda edit: hooks.apply_install(db, edit, actor()))


def plan_uninstall(home: Home, names: Sequence[str]) -> Plan:
    hosts = [host for host in HOSTS.values() if host.name in names or not names]
    with contextlib.ExitStack() as stack:
        db = _store_if_usable(home, stack)
        return _plan(hosts, lambda host: hooks.plan_uninstall(host, db))


def uninstall(home: Home, plan: Plan) -> None:
    with contextlib.ExitStack() as stack:
        db = _store_if_usable(home, stack)
        _apply(plan, lambda edit: hooks.apply_uninstall(db, edit, actor()))
    # Sessions that are still open go on calling the launcher, until it is gone.
    if not any(hooks.is_installed(host, launcher.path(home)) for host in HOSTS.values()):
        launcher.path(home).unlink(missing_ok=True)


def left_to_do(plan: Plan) -> list[str]:
    """What only the user can do before the hooks run."""
    steps = []
    for host, edit in plan.edits:
        if obstacle := hooks.obstacle(host):
            steps.append(obstacle)
        if edit.changes:
            steps.append(
                tr(f"{host.title}: {host.after_install}", f"{host.title}：{host.after_install}")
            )
    return steps


def _plan(hosts: Sequence[Host], edit_for: Callable[[Host], Edit]) -> Plan:
    plan = Plan()
    for host in hosts:
        try:
            plan.edits.append((host, edit_for(host)))
        except TwiceshyError as error:
            plan.problems.append(str(error))
    return plan


def _apply(plan: Plan, apply: Callable[[Edit], None]) -> None:
    """An edit that fails moves from the plan's edits to its problems."""
    for host, edit in list(plan.edits):
        try:
            apply(edit)
        except TwiceshyError as error:
            plan.edits.remove((host, edit))
            plan.problems.append(str(error))


def _store_if_usable(home: Home, stack: contextlib.ExitStack) -> sqlite3.Connection | None:
    """A damaged store must not keep the hooks in."""
    try:
        return stack.enter_context(home.store(create=False))
    except TwiceshyError:
        return None
