"""The options that many commands share."""

import sys

import click

from twiceshy.app.actor import USER, actor
from twiceshy.cli import helptext
from twiceshy.core.errors import UsageError
from twiceshy.core.language import tr

as_json = helptext.option("--json", "as_json", is_flag=True, help="Print JSON.", zh="输出 JSON。")
dry_run = helptext.option(
    "--dry-run",
    is_flag=True,
    help="Show what would happen; change nothing.",
    zh="演练：只显示会发生什么，不作任何改动。",
)
yes = helptext.option("-y", "--yes", is_flag=True, help="Do not ask.", zh="不再询问。")
# For a change that never asks, so that a script can pass it to any.
idle_yes = helptext.option(
    "-y", "--yes", is_flag=True, expose_value=False, help="Do not ask.", zh="不再询问。"
)


def confirm_unless_proposed(question: str, *, yes: bool, default: bool = True) -> None:
    """An agent is not asked, since its change will only be proposed."""
    confirm(question, yes=yes or actor() != USER, default=default)


def confirm(question: str, *, yes: bool, default: bool = True) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise UsageError(
            tr(
                "Nothing was changed: there is no terminal to ask in. Add --yes.",
                "没有作任何改动：当前没有终端，无法向你确认。请加上 --yes。",
            )
        )
    if not click.confirm(question, default=default):
        click.echo(tr("Nothing was changed.", "没有作任何改动。"))
        raise click.exceptions.Exit(1)
