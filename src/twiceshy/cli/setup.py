"""`init` and `uninstall`."""

import click

from twiceshy.app import launcher, setup, sources
from twiceshy.app.home import Home
from twiceshy.app.setup import Plan
from twiceshy.cli import learn, options, output
from twiceshy.core.errors import TwiceshyError
from twiceshy.core.text import listed
from twiceshy.hosts import HOSTS

_host = click.option(
    "--host", "names", type=click.Choice(list(HOSTS)), multiple=True, help="Only this host."
)


@click.command(epilog="Example: twiceshy init --host codex --yes")
@_host
@click.option("--no-history", is_flag=True, help="Do not read the transcripts that exist now.")
@options.dry_run
@options.yes
def init(names: tuple[str, ...], no_history: bool, dry_run: bool, yes: bool) -> None:
    """Install the hooks, and learn from your agents' history.

    Running it again changes nothing that is already in place.
    """
    home, hosts = Home.find(), setup.chosen_hosts(names)
    if not hosts:
        titles = listed([host.title for host in HOSTS.values()])
        output.say(
            f"No agent was found (looked for {titles}). Run `twiceshy init` once you have one."
        )
        return
    plan = setup.plan_install(home, hosts)
    for host, edit in plan.edits:
        file = output.short_path(edit.path)
        change = f"add {len(host.hook_events)} hooks to {file}" if edit.changes else ""
        output.say(f"{host.title}: {change or f'the hooks are already in {file}'}")
    if plan.changes:
        output.say(
            f"Each runs {output.short_path(launcher.path(home))}. Your own settings stay as they "
            "are, and `twiceshy uninstall` takes ours out again."
        )
    if not _go_ahead(plan, dry_run=dry_run, yes=yes):
        return
    setup.install(home, plan)
    if not no_history:
        output.say()
        learn.print_report(learn.run(sources.history_of(hosts)))
    if steps := setup.left_to_do(plan):
        output.say()
        output.heading("Left for you to do")
        for step in steps:
            output.say(step, lead="- ", indent=2)
    _raise_problems(plan)


@click.command(epilog="Example: twiceshy uninstall --yes")
@_host
@options.dry_run
@options.yes
def uninstall(names: tuple[str, ...], dry_run: bool, yes: bool) -> None:
    """Take the hooks out again. Your lessons are kept."""
    home = Home.find()
    plan = setup.plan_uninstall(home, names)
    for host, edit in plan.edits:
        if edit.changes:
            output.say(f"{host.title}: remove our hooks from {output.short_path(edit.path)}")
    if not plan.changes and not plan.problems:
        output.say("No twiceshy hooks are installed.")
    if not _go_ahead(plan, dry_run=dry_run, yes=yes):
        return
    setup.uninstall(home, plan)
    if plan.changes:
        output.say(f"Done. Your lessons are still in {output.short_path(home.folder)}.")
    _raise_problems(plan)


def _go_ahead(plan: Plan, *, dry_run: bool, yes: bool) -> bool:
    if dry_run:
        for _, edit in plan.edits:
            if edit.changes:
                click.echo(f"\n{edit.diff()}")
    if dry_run or not plan.edits:
        _raise_problems(plan)
        return False
    options.confirm("Go ahead?", yes=yes or not plan.changes)
    return True


def _raise_problems(plan: Plan) -> None:
    if plan.problems:
        raise TwiceshyError("\n".join(plan.problems))
