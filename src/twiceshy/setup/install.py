"""Put our hooks, skill and optional MCP server into the hosts' settings, and take them out."""

import contextlib
import os
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import tr
from twiceshy.engine.actor import USER, actor, refuse_an_agent
from twiceshy.engine.home import Home
from twiceshy.engine.publish import publish
from twiceshy.files.editor import Edit
from twiceshy.hook.project import repository
from twiceshy.hosts import HOSTS, servers, skill
from twiceshy.hosts.base import Host
from twiceshy.hosts.install_parts import InstallPart, InstallTarget, Part
from twiceshy.setup import installed_projects, launcher
from twiceshy.store import journal

ATTEMPTS = 4  # at a file that its host is rewriting

_Planner = Callable[[InstallTarget, InstallPart], Edit]


@dataclass(frozen=True, eq=False)
class Step:
    site: InstallTarget
    piece: InstallPart
    edit: Edit

    @property
    def host(self) -> Host:
        return self.site.host

    @property
    def is_theirs(self) -> bool:
        return self.piece.is_theirs(self.edit)

    @property
    def is_reference(self) -> bool:
        return self.piece.part is Part.SKILL and self.edit.path.name != skill.MAIN

    def diff(self) -> str:
        return self.edit.diff() if self.piece.part is Part.SKILL else servers.diff(self.edit)


@dataclass
class Plan:
    steps: list[Step] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # a problem in one step stops no other
    project: Path | None = None
    passed_over: list[Host] = field(default_factory=list)  # they take no hooks from a project
    withheld: list[Step] = field(default_factory=list)  # for want of consent
    unplanned: list[Host] = field(default_factory=list)  # one of their parts could not be planned

    @property
    def changes(self) -> bool:
        return any(step.edit.changes for step in self.steps)

    @property
    def ready(self) -> list[Host]:
        """The hosts that have every part already."""
        lacking = {step.host.name for step in (*self.steps, *self.withheld) if step.edit.changes}
        lacking |= {host.name for host in self.unplanned}
        names = dict.fromkeys(step.host.name for step in self.steps)
        return [HOSTS[name] for name in names if name not in lacking]


def chosen_hosts(names: Sequence[str], also: Sequence[str] = ()) -> list[Host]:
    """Return the hosts named, or else those on this machine."""
    names = names or [name for name, host in HOSTS.items() if host.is_present]
    return [host for name, host in HOSTS.items() if name in (*names, *also)]


def pieces(site: InstallTarget) -> list[InstallPart]:
    """Return every part that can be there: none in a project if the host takes no hooks there."""
    host = site.host
    every = [host.hooks, *host.extras, host.server, *skill.pieces(host)]
    if not site.project:
        return every
    return [piece for piece in every if piece.project_file and host.hooks.project_file]


def wanted_pieces(site: InstallTarget, *, mcp: bool | None = None) -> list[InstallPart]:
    """Return the parts to install. Unless `mcp` decides, a server is wanted only if it is there."""
    server = site.host.server
    has_server = server.is_present(site) if mcp is None else mcp
    return [piece for piece in pieces(site) if has_server or piece is not server]


def sites_with_server(among: Iterable[InstallTarget]) -> list[InstallTarget]:
    return [site for site in among if site.host.server in wanted_pieces(site)]


def sites(home: Home) -> list[InstallTarget]:
    """Return every host and project in which we may have been set up."""
    return [
        site for one in (None, *installed_projects.every(home)) for site in _sites_in(home, one)
    ]


def _sites_in(home: Home, project: Path | None) -> list[InstallTarget]:
    return list(
        filter(pieces, (InstallTarget(host, home.folder, project) for host in HOSTS.values()))
    )


def hooked_sites(home: Home) -> list[InstallTarget]:
    return [site for site in sites(home) if site.host.hooks.is_installed(site)]


def hooked_hosts(home: Home) -> list[Host]:
    return list({site.host.name: site.host for site in hooked_sites(home)}.values())


def plan_install(
    home: Home, hosts: Sequence[Host], project: Path | None = None, *, mcp: bool | None = None
) -> Plan:
    home.load_config()  # a broken config would keep the hooks silent, so say so before anything
    wanted = [InstallTarget(host, home.folder, project) for host in hosts]
    parts = ((site, piece) for site in wanted for piece in wanted_pieces(site, mcp=mcp))
    plan = _plan(parts, _installer)
    plan.project, plan.passed_over = project, [site.host for site in wanted if not pieces(site)]
    return plan


def settle_consent(plan: Plan, agrees: Callable[[Step], bool]) -> None:
    """Leave out what needs a consent that the user does not give. An agent cannot give it."""
    for step in [step for step in plan.steps if step.piece.consent and step.edit.changes]:
        if actor() != USER or not agrees(step):
            plan.steps.remove(step)
            plan.withheld.append(step)


def install(home: Home, plan: Plan) -> None:
    with home.store() as db, journal.operation(actor()):
        launcher.write(home)
        publish(home, db)
        if plan.project:
            installed_projects.add(home, plan.project)
        _apply(plan, _installer, lambda piece, edit: piece.install(db, edit, actor()))
        _note_hooked(home, db)


def mend(home: Home, broken: Sequence[InstallTarget]) -> None:
    """Put back what `init` installed, except what needs the user's consent."""
    wanted = ((site, one) for site in broken for one in wanted_pieces(site) if not one.consent)
    install(home, _plan(wanted, _installer))


def plan_server_removal(home: Home, hosts: Sequence[Host], project: Path | None) -> Plan:
    """Plan to take our MCP server, and nothing else, out of these hosts."""
    found = sites_with_server(InstallTarget(host, home.folder, project) for host in hosts)
    if not found:
        return Plan()
    with contextlib.ExitStack() as stack:
        remover = _remover(store_if_usable(home, stack))
        return _plan(((site, site.host.server) for site in found), remover)


def remove_servers(home: Home, plan: Plan) -> None:
    with home.store() as db, journal.operation(actor()):
        _apply(plan, _remover(db), lambda piece, edit: piece.uninstall(db, edit, actor()))


def plan_uninstall(home: Home, names: Sequence[str], project: Path | None = None) -> Plan:
    """Plan to take our parts out of these hosts, in one project or else everywhere."""
    refuse_an_agent("uninstall")
    every = _sites_in(home, project) if project else sites(home)
    chosen = [site for site in every if site.host.name in names or not names]
    # Backwards, so that a folder made by the first step is empty when that step is reversed.
    wanted = ((site, piece) for site in chosen for piece in reversed(pieces(site)))
    # Some hosts load skills from the same folder, or a project's servers from the same file.
    staying = [site for site in every if site not in chosen and site.host.hooks.is_installed(site)]
    shared = {one.file(site) for site in staying for one in skill.pieces(site.host)}
    shared |= {site.host.server.file(site) for site in staying if site.project}
    wanted = ((site, piece) for site, piece in wanted if piece.file(site) not in shared)
    with contextlib.ExitStack() as stack:
        return _plan(wanted, _remover(store_if_usable(home, stack)))


def uninstall(home: Home, plan: Plan) -> None:
    with contextlib.ExitStack() as stack, journal.operation(actor()):
        db = store_if_usable(home, stack)
        _apply(plan, _remover(db), lambda piece, edit: piece.uninstall(db, edit, actor()))
        if db and home.store_file.exists():
            # Our entries are out by now, even if the config is broken or the disk is full.
            with contextlib.suppress(TwiceshyError, OSError, sqlite3.Error):
                _note_hooked(home, db, {s.host.name for s in plan.steps if not s.site.project})
    # Sessions that are still open go on calling the launcher, until it is gone.
    hooked = hooked_sites(home)
    for root in {step.site.project for step in plan.steps} - {site.project for site in hooked}:
        if root:
            installed_projects.remove(home, root)
    if not hooked:
        launcher.remove(launcher.path(home))
        if not sites_with_server(sites(home)):
            launcher.remove(launcher.server_path(home))


def is_a_hosts(home: Home, edit: Edit) -> bool:
    return any(_sites_of(home, edit))


def follow_settings(home: Home, db: sqlite3.Connection) -> None:
    """Make the launchers and the index fit what the hosts' settings now hold."""
    launcher.write(home)
    _note_hooked(home, db, HOSTS)


def follow_undo(home: Home, db: sqlite3.Connection, edits: Iterable[Edit]) -> None:
    """Update the launchers and git aliases, if an undo has changed a host's settings."""
    touched = {site.project for edit in edits if edit.changes for site in _sites_of(home, edit)}
    for root in filter(None, touched):
        if any(site.host.hooks.is_installed(site) for site in _sites_in(home, root)):
            installed_projects.add(home, root)
        else:
            installed_projects.remove(home, root)
    if touched:
        follow_settings(home, db)


def _sites_of(home: Home, edit: Edit) -> Iterator[InstallTarget]:
    """Yield the hosts and projects whose hooks or servers are in the edited file."""
    found = repository(str(edit.path.parent))
    for site in _sites_in(home, None) + (_sites_in(home, Path(found[0])) if found else []):
        files = (piece.file(site) for piece in pieces(site) if piece.part is not Part.SKILL)
        if any(Path(os.path.realpath(file)) == edit.real_path for file in files):
            yield site


def left_to_do(plan: Plan) -> list[str]:
    """Return the steps that only the user can take before the hooks run."""
    chores: list[str] = []
    for step in (step for step in plan.steps if step.piece is step.host.hooks):
        host = step.host
        own = [one for one in plan.steps if one.site is step.site]
        used = (one.piece for one in own if one.piece in (host.hooks, host.server))
        chores += filter(None, (piece.obstacle(step.site) for piece in used))
        changed = {one.piece.part for one in own if one.edit.changes}
        if changed & {Part.HOOKS, Part.PLUGIN, Part.CONSENT}:
            chores.append(
                tr(f"{host.title}: {host.after_install}", f"{host.title}：{host.after_install}")
            )
    chores += consents_needed(plan)
    for host in plan.passed_over:
        command = f"twiceshy init --host {host.name}"
        chores.append(
            tr(
                f"{host.title} takes no hooks from a project. `{command}` sets it up for all.",
                f"{host.title} 不会加载项目里的钩子。`{command}` 可以为所有项目接入它。",
            )
        )
    return chores


def consents_needed(plan: Plan) -> list[str]:
    return [consent_needed(step.host, step.piece) for step in plan.withheld]


def consent_needed(host: Host, piece: InstallPart) -> str:
    command = f"twiceshy init --host {host.name} --allow {host.name}"
    return tr(
        f"{host.title} needs your consent. {piece.consent} To give it, run `{command}` in your "
        "own terminal.",
        f"{host.title} 需要你的同意。{piece.consent}如果同意，请在你自己的终端里运行 `{command}`。",
    )


def _installer(site: InstallTarget, piece: InstallPart) -> Edit:
    return piece.plan_install(site)


def _remover(db: sqlite3.Connection | None) -> _Planner:
    return lambda site, piece: piece.plan_uninstall(site, db)


def _plan(wanted: Iterable[tuple[InstallTarget, InstallPart]], edit_for: _Planner) -> Plan:
    plan = Plan()
    for site, piece in wanted:
        try:
            plan.steps.append(Step(site, piece, edit_for(site, piece)))
        except TwiceshyError as error:
            plan.problems.append(str(error))
            plan.unplanned.append(site.host)
    plan.problems = list(dict.fromkeys(plan.problems))  # several pieces can share a file
    return plan


def _apply(plan: Plan, edit_for: _Planner, write: Callable[[InstallPart, Edit], None]) -> None:
    """Write each step. One that fails moves from the plan's steps to its problems."""
    for step in [step for step in plan.steps if step.edit.changes]:
        try:
            _take(step, edit_for, write)
        except TwiceshyError as error:
            plan.steps.remove(step)
            plan.problems.append(str(error))


def _take(step: Step, edit_for: _Planner, write: Callable[[InstallPart, Edit], None]) -> None:
    """Write one step, planning it again if an open session has rewritten the file meanwhile."""
    edit = step.edit
    for attempt in range(1, ATTEMPTS + 1):
        try:
            write(step.piece, edit)
            return
        except TwiceshyError:
            stale, edit = edit, edit_for(step.site, step.piece)
            if edit == stale or attempt == ATTEMPTS:
                raise


def _note_hooked(home: Home, db: sqlite3.Connection, taken_out: Collection[str] = ()) -> None:
    """Record which hosts have our hooks for every project, and publish the index."""
    everywhere = [site.host.name for site in hooked_sites(home) if not site.project]
    installed_projects.note_hooked(home, everywhere, taken_out)
    publish(home, db)


def store_if_usable(home: Home, stack: contextlib.ExitStack) -> sqlite3.Connection | None:
    """Return the store, or None if it is damaged, which must not prevent uninstalling."""
    try:
        return stack.enter_context(home.store(create=False))
    except TwiceshyError:
        return None
