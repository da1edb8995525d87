"""`forget`."""

import click

from twiceshy.app import forgetting
from twiceshy.app.actor import USER, actor
from twiceshy.app.home import Home
from twiceshy.cli import helptext, options, output, review_items
from twiceshy.cli.browse import complete_id
from twiceshy.core.language import tr
from twiceshy.core.text import counted, listed


@helptext.command(
    example="twiceshy forget k3f7a2",
    zh="永久抹除一条经验，或包含某段文字的所有内容。\n"
    "数据库、操作日志、备份和 twiceshy 写过的文件中都不再留有它。"
    "智能体自己的会话记录和你导出的文件不会改动。",
)
@click.argument("what", metavar="ID|TEXT", nargs=-1, required=True, shell_complete=complete_id)
@options.dry_run
@options.yes
def forget(what: tuple[str, ...], dry_run: bool, yes: bool) -> None:
    """Erase a lesson, or all that holds some text, for good.

    It goes from the store, the journal, the backups and the files that twiceshy wrote. Your
    agents' own transcripts and your exports are left as they are.
    """
    home = Home.find()
    plan = forgetting.plan(home, " ".join(what))
    _print(plan)
    if dry_run:
        output.say_dry_run()
    elif actor() != USER:
        review_items.proposed(*(proposal.id for proposal in forgetting.propose(home, plan)))
    else:
        question = tr("Erase it? This cannot be undone.", "要抹除吗？此操作无法撤销。")
        options.confirm(question, yes=yes, default=False)
        for left in forgetting.carry_out(home, plan):
            output.warn(left)
        output.say(tr("Forgotten.", "已忘掉。"))


def _print(plan: output.Json) -> None:
    output.heading(tr("To erase:", "将要抹除："))
    output.lessons(plan["lessons"], indent=2)
    calls, copies = plan["calls"], len(plan["copies"])
    lines = [
        plan["lessons"]
        and tr("Evidence, proposals and journal entries.", "相关的证据、提议和操作日志。"),
        calls and tr(f"{counted(calls, 'stored command')}.", f"{calls:,} 条已保存的命令。"),
        copies
        and tr(
            f"The same in {counted(copies, 'older store')} (backed up or set aside).",
            f"{copies:,} 份旧数据库（备份或已移到一旁的）中的相同内容。",
        ),
        *(
            tr(f"The line in {file}.", f"{file} 中的那一行。")
            for file in map(output.short_path, plan["files"])
        ),
    ]
    for line in filter(None, lines):
        output.say(str(line), lead="- ", indent=2)
    output.diff(plan["diff"], indent=4)
    for note in plan["may_remain"]:
        output.say(note)
    if ids := listed(plan["released"]):
        output.say(tr(f"No longer overruled by it: {ids}.", f"不再被它取代：{ids}。"))
    if ids := listed(plan["also_in"]):
        output.say(
            tr(
                f"The same words stay in {ids}. Forget by text to erase them there too.",
                f"{ids} 中还会留有同样的文字。按文字执行 forget 可以一并抹除。",
            )
        )
