"""`review`."""

import sys

import click

from twiceshy.app import review as inbox
from twiceshy.app.home import Home
from twiceshy.cli import options, output
from twiceshy.cli.browse import complete_id


@click.group(invoke_without_command=True, epilog="Example: twiceshy review accept k3f7a2")
@options.as_json
@click.pass_context
def review(context: click.Context, as_json: bool) -> None:
    """See and decide what waits for your yes or no."""
    if context.invoked_subcommand:
        return
    items = inbox.waiting(Home.find())
    if as_json:
        output.print_json(items)
        return
    for item in items:
        _print(item)
    how = "Decide with `twiceshy review accept ID` or `twiceshy review reject ID`."
    output.say(how if items else "Nothing is waiting for you.")


@review.command(epilog="Example: twiceshy review accept k3f7a2")
@click.argument("id", shell_complete=complete_id)
@options.dry_run
@options.yes
def accept(id: str, dry_run: bool, yes: bool) -> None:
    """Say yes to a proposal, or let agents have a lesson."""
    _decide(id, "Accept", dry_run=dry_run, yes=yes)


@review.command(epilog="Example: twiceshy review reject k3f7a2")
@click.argument("id", shell_complete=complete_id)
@options.dry_run
@options.yes
def reject(id: str, dry_run: bool, yes: bool) -> None:
    """Say no to a proposal, or to any lesson, which then never comes back."""
    _decide(id, "Reject", dry_run=dry_run, yes=yes)


def _decide(id: str, verb: str, *, dry_run: bool, yes: bool) -> None:
    home = Home.find()
    _print(inbox.item(home, id))
    if dry_run:
        output.say(f"That would be {verb.lower()}ed. This was a dry run.")
        return
    # Naming the id is consent enough; a person at a terminal also gets to read what it is.
    options.confirm(f"{verb} it?", yes=yes or not sys.stdin.isatty())
    if proposal := inbox.decide(home, id, yes=verb == "Accept"):
        proposed(proposal.id)
    else:
        output.say(f"{verb}ed.")


def proposed(id: str) -> None:
    output.say(
        "An agent is running this command, so nothing was changed. Ask the user to run "
        f"`twiceshy review accept {id}` in their own terminal."
    )


def _print(item: output.Json) -> None:
    output.say(item["text"], lead=output.styled(item["id"], fg="yellow") + "  ")
    if item["reason"]:
        output.say(item["reason"], indent=len(item["id"]) + 2, dim=True)
