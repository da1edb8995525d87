"""`guard`."""

import click

from twiceshy.core.errors import UsageError
from twiceshy.core.language import tr
from twiceshy.core.text import counted, shorten
from twiceshy.engine import operation
from twiceshy.engine.home import Home
from twiceshy.engine.operation import Operation, Plan
from twiceshy.engine.reports import phrasing
from twiceshy.features.guards import switches
from twiceshy.terminal import changing, helptext, options, output
from twiceshy.terminal.changing import Flags
from twiceshy.terminal.options import complete_id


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
@changing.with_flags
@options.as_json
def guard(id: str | None, off: bool, flags: Flags, as_json: bool) -> None:
    """Stop a command or an edit that goes against a lesson.

    Without an ID, list the guards. A guard is a reminder, not a sandbox.
    """
    home = Home.find()
    if id is not None and as_json:
        _switch_quietly(home, switches.GuardOff(id) if off else switches.GuardOn(id), flags)
    elif id is not None:
        (_switch_off if off else _switch_on)(id, flags)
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


def _switch_on(id: str, flags: Flags) -> None:
    if done := flags.run(switches.GuardOn(id), _print_plan, tr("Switch it on?", "要开启吗？")):
        undo = f"`twiceshy guard --off {done.plan.work['lesson']}`"
        output.say(tr(f"The guard is on. {undo} ends it.", f"守卫已开启。可用 {undo} 关闭。"))


def _switch_off(id: str, flags: Flags) -> None:
    none = tr("This lesson has no guard.", "这条经验没有守卫。")
    if flags.run(switches.GuardOff(id), lambda plan: _print(plan.work), if_empty=none):
        output.say(tr("The guard is off. The lesson stays.", "守卫已关闭，经验仍然保留。"))


def _switch_quietly(home: Home, asked: Operation[output.Json], flags: Flags) -> None:
    """Switch a guard, and print only JSON."""
    plan = operation.preview(home, asked)
    view = plan.work | {"proposal": None}
    if not (plan.is_empty or flags.dry_run):
        if flags.may_ask:
            raise UsageError(
                tr(
                    "Nothing was changed: --json cannot ask. Add --yes or --dry-run.",
                    "没有作任何改动：使用 --json 时无法向你确认。请加上 --yes 或 --dry-run。",
                )
            )
        outcome = operation.run(home, asked, plan.version)
        view |= {"on": not view["on"]} if outcome.is_done else {"proposal": outcome.proposals[0]}
    output.print_json(view)


def _print(one: output.Json) -> None:
    output.say(one["text"], lead=output.styled(one["lesson"], fg="cyan") + "  ")
    rows = [(tr("Stops", "拦截"), words) for words in one["stops"]]
    output.facts([*rows, (tr("Holds in", "适用于"), phrasing.where(one))], indent=2)


def _print_plan(plan: Plan[output.Json]) -> None:
    _print(plan.work)
    count, past = plan.work["would_have_stopped"], plan.work["past"]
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
    if plan.is_empty:
        output.say(tr("The guard is on already.", "守卫已经开启。"))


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
