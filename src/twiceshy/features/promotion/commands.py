"""`promote`."""

import os
from pathlib import Path

import click

from twiceshy.core.language import tr
from twiceshy.engine.home import Home
from twiceshy.features.promotion import promoter
from twiceshy.terminal import helptext, options, output
from twiceshy.terminal.options import complete_id
from twiceshy.terminal.review_items import proposed


@helptext.command(
    example="twiceshy promote k3f7a2 --to AGENTS.md",
    zh="把一条经验升入热层，并写入指令文件。\n"
    "不指定 --to 时，会选择你的宿主确实会加载的文件；"
    "个人的或只和这台机器有关的经验不会写入 git 跟踪的文件。",
)
@click.argument("id", shell_complete=complete_id)
@helptext.option(
    "--to",
    type=click.Path(readable=False),
    metavar="FILE",
    help="Write it to this file.",
    zh="写入这个文件。",
)
@options.dry_run
@options.yes
def promote(id: str, to: str | None, dry_run: bool, yes: bool) -> None:
    """Make a lesson hot, and write it to an instruction file.

    Without --to, it goes where your hosts really load it, and a lesson that is personal or about
    this machine stays out of the files that git tracks.
    """
    home, folder, to = Home.find(), Path.cwd(), os.path.expanduser(to or "")
    plan = promoter.preview(home, id, folder, to)
    for line in filter(None, [plan.summary(), *plan.notes]):
        output.say(line)
    if plan.writes:
        output.diff(plan.diff())
    for warning in plan.warnings:
        output.warn(warning)
    if dry_run or not plan.changes:
        output.say(tr("Nothing was changed.", "没有作任何改动。"))
        return
    options.confirm_unless_proposed(tr("Go ahead?", "继续吗？"), yes=yes)
    if proposal := promoter.promote(home, plan, folder, to):
        proposed(proposal.id)
    else:
        output.say(
            tr("Promoted. `twiceshy undo` takes it back.", "已晋升。`twiceshy undo` 可以撤销。")
        )
