"""`review`."""

import sys

import click

from twiceshy.app import review as inbox
from twiceshy.app.home import Home
from twiceshy.cli import helptext, options, output
from twiceshy.cli.browse import complete_id
from twiceshy.core.language import tr


@helptext.group(
    invoke_without_command=True,
    example="twiceshy review accept k3f7a2",
    zh="查看并决定等你审核的内容。",
)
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
    how = tr(
        "Decide with `twiceshy review accept ID` or `twiceshy review reject ID`.",
        "请用 `twiceshy review accept ID` 接受，或用 `twiceshy review reject ID` 拒绝。",
    )
    output.say(how if items else tr("Nothing is waiting for you.", "没有等你审核的内容。"))


@review.command(
    example="twiceshy review accept k3f7a2", zh="同意一项提议，或允许把一条经验交给智能体。"
)
@click.argument("id", shell_complete=complete_id)
@options.dry_run
@options.yes
def accept(id: str, dry_run: bool, yes: bool) -> None:
    """Say yes to a proposal, or let agents have a lesson."""
    _decide(id, accept=True, dry_run=dry_run, yes=yes)


@review.command(
    example="twiceshy review reject k3f7a2",
    zh="拒绝一项提议或任何一条经验；被拒绝的经验不会再出现。",
)
@click.argument("id", shell_complete=complete_id)
@options.dry_run
@options.yes
def reject(id: str, dry_run: bool, yes: bool) -> None:
    """Say no to a proposal, or to any lesson, which then never comes back."""
    _decide(id, accept=False, dry_run=dry_run, yes=yes)


def _decide(id: str, *, accept: bool, dry_run: bool, yes: bool) -> None:
    home = Home.find()
    verb = tr("Accept", "接受") if accept else tr("Reject", "拒绝")
    _print(inbox.item(home, id))
    if dry_run:
        output.say(
            tr(
                f"That would be {verb.lower()}ed. This was a dry run.",
                f"这只是演练；实际运行时会{verb}它。",
            )
        )
        return
    # Naming the id is consent enough; a person at a terminal also gets to read what it is.
    options.confirm(tr(f"{verb} it?", f"要{verb}吗？"), yes=yes or not sys.stdin.isatty())
    if proposal := inbox.decide(home, id, yes=accept):
        proposed(proposal.id)
    else:
        output.say(tr(f"{verb}ed.", f"已{verb}。"))


def proposed(id: str) -> None:
    output.say(
        tr(
            "An agent is running this command, so nothing was changed. Ask the user to run "
            f"`twiceshy review accept {id}` in their own terminal.",
            "这条命令由智能体运行，所以没有作任何改动。"
            f"请让用户在自己的终端里运行 `twiceshy review accept {id}`。",
        )
    )


def _print(item: output.Json) -> None:
    output.say(item["text"], lead=output.styled(item["id"], fg="yellow") + "  ")
    if item["reason"]:
        output.say(item["reason"], indent=len(item["id"]) + 2, dim=True)
