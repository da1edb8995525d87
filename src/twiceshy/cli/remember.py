"""`remember`."""

from pathlib import Path

import click

from twiceshy.app import remembering
from twiceshy.app.home import Home
from twiceshy.cli import options, output
from twiceshy.core.lessons import Scope


@click.command(epilog='Example: twiceshy remember "Use pnpm here, not npm."')
@click.argument("text", nargs=-1, required=True)
@click.option(
    "--scope",
    type=click.Choice([scope.value for scope in Scope]),
    default=Scope.PROJECT.value,
    help="This project (the default), or every project.",
)
@options.dry_run
@options.idle_yes
@options.as_json
def remember(text: tuple[str, ...], scope: str, dry_run: bool, as_json: bool) -> None:
    """Keep a rule, and give it to every new session."""
    lesson = remembering.remember(
        Home.find(), " ".join(text), Scope(scope), Path.cwd(), dry_run=dry_run
    )
    if as_json:
        output.print_json(lesson)
        return
    output.lessons([lesson])
    if dry_run:
        output.say("That was a dry run; nothing was kept.")
    elif lesson["status"] != "active":
        output.say(
            f"No agent is given it, because {lesson['reason']}. "
            f"To release it, run `twiceshy review accept {lesson['id']}` in your own terminal."
        )
    elif output.where(lesson) == "personal":
        output.say("This folder is in no repository. Use --scope global to reach every project.")
