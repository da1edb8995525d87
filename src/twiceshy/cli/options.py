"""The options that many commands share."""

import sys

import click

from twiceshy.core.errors import UsageError

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
dry_run = click.option("--dry-run", is_flag=True, help="Show what would happen; change nothing.")
yes = click.option("-y", "--yes", is_flag=True, help="Do not ask.")
# For a change that never asks, so that a script can pass it to any.
idle_yes = click.option("-y", "--yes", is_flag=True, expose_value=False, help="Do not ask.")


def confirm(question: str, *, yes: bool, default: bool = True) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise UsageError("Nothing was changed: there is no terminal to ask in. Add --yes.")
    if not click.confirm(question, default=default):
        click.echo("Nothing was changed.")
        raise click.exceptions.Exit(1)
