"""`guard`."""

import click

from twiceshy.core.errors import UsageError
from twiceshy.core.language import tr
from twiceshy.core.text import counted, shorten
from twiceshy.engine.actor import USER, actor
from twiceshy.engine.home import Home
from twiceshy.engine.reports import phrasing
from twiceshy.features.guards import switches
from twiceshy.terminal import helptext, options, output
from twiceshy.terminal.options import complete_id
from twiceshy.terminal.review_items import proposed


@helptext.command(
    example="twiceshy guard k3f7a2",
    zh="在命令或编辑违反某条经验之前拦下它。\n不带 ID 时列出所有守卫。守卫只是提醒，不是沙箱。",
)
@click.argument("id", required=False, shell_complete=complete_id)
@helptext.option(
    "--off",
    is_flag=True,
    help="Switch the guard off, and keep the lesson.",
    zh="关闭守卫，保留经验。",
)
@options.dry_run
@options.yes
@options.as_json
def guard(id: str | None, off: bool, dry_run: bool, yes: bool, as_json: bool) -> None:
    """Stop a command or an edit that goes against a lesson.

    Without an ID, list the guards. A guard is a reminder, not a sandbox.
    """
    home = Home.find()
    if id is not None:
        _switch(home, id, on=not off, dry_run=dry_run, yes=yes, as_json=as_json)
    elif off:
        raise UsageError(
            tr(
                "Name the guard to switch off. `twiceshy guard` lists their ids.",
                "请指明要关闭哪个守卫。`twiceshy guard` 会列出它们的 ID。",
            )
        )
    elif as_json:
        output.print_json(switches.listing(home))
    else:
        _list(switches.listing(home))


def _switch(home: Home, id: str, *, on: bool, dry_run: bool, yes: bool, as_json: bool) -> None:
    plan = switches.plan(home, id, on=on)
    if not as_json:
        _print(plan)
        if on:
            _print_past(plan)
    is_change, proposal = plan["on"] != on, None
    if is_change and not dry_run:
        if as_json and not yes and actor() == USER:
            raise UsageError(
                tr(
                    "Nothing was changed: --json cannot ask. Add --yes or --dry-run.",
                    "没有作任何改动：使用 --json 时无法向你确认。请加上 --yes 或 --dry-run。",
                )
            )
        if on:
            options.confirm_unless_proposed(tr("Switch it on?", "要开启吗？"), yes=yes)
        proposal = switches.request(home, id, on=on, seen=switches.mark(plan))
        plan["on"] = plan["on"] if proposal else on
    if as_json:
        output.print_json(plan | {"proposal": proposal and proposal.id})
    elif proposal:
        proposed(proposal.id)
    elif dry_run:
        output.say_dry_run()
    elif on:
        undo = f"`twiceshy guard --off {plan['lesson']}`"
        output.say(tr(f"The guard is on. {undo} ends it.", f"守卫已开启。可用 {undo} 关闭。"))
    elif is_change:
        output.say(tr("The guard is off. The lesson stays.", "守卫已关闭，经验仍然保留。"))
    else:
        output.say(tr("This lesson has no guard.", "这条经验没有守卫。"))


def _print(one: output.Json) -> None:
    output.say(one["text"], lead=output.styled(one["lesson"], fg="cyan") + "  ")
    rows = [(tr("Stops", "拦截"), words) for words in one["stops"]]
    output.facts([*rows, (tr("Holds in", "适用于"), phrasing.where(one))], indent=2)


def _print_past(plan: output.Json) -> None:
    count, past = plan["would_have_stopped"], plan["past"]
    output.say(
        tr(
            f"It would have stopped {counted(count, 'stored call')}.",
            f"在已保存的调用中，它会拦下 {count:,} 次。",
        )
    )
    for one in past:
        what = shorten(one["command"], 160) if one["command"] else one["path"]
        output.say(f"`{what}`", lead=output.when(one["at"]) + "  ", indent=2)
    if past and (more := count - len(past)):
        output.say(tr(f"and {more:,} earlier", f"更早还有 {more:,} 次"), indent=2, dim=True)
    output.say(str(switches.CAVEAT))


def _list(found: list[output.Json]) -> None:
    for one in found:
        _print(one)
        count, again = one["stopped"], f"`twiceshy guard {one['lesson']}`"
        if one["on"]:
            state = tr(f"It has stopped {counted(count, 'call')}.", f"已拦下 {count:,} 次调用。")
        elif one["status"] == "active":
            state = tr(
                f"Paused, because the lesson has changed. {again} makes the guard anew.",
                f"已暂停，因为经验的内容变了。可用 {again} 重新生成守卫。",
            )
        else:
            state = tr("Paused while the lesson is not active.", "经验没有生效，守卫随之暂停。")
        output.say(state, indent=2, dim=True)
    none = tr(
        "No guard is on. `twiceshy guard ID` makes one from a lesson.",
        "还没有开启任何守卫。可用 `twiceshy guard ID` 为一条经验开启。",
    )
    output.say(str(switches.CAVEAT) if found else none)
