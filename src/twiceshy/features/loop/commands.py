"""The `loop` commands."""

import time
from pathlib import Path

import click

from twiceshy.core.language import tr
from twiceshy.core.text import counted
from twiceshy.engine.home import Home
from twiceshy.features.loop import health, installation, summary, ticks
from twiceshy.terminal import changing, helptext, options, output
from twiceshy.terminal.changing import Flags


@helptext.group(
    example="twiceshy loop run --dry-run",
    zh="每晚把你反复说的话变成一个拉取请求。\n它提交到存放技能的 git 仓库（loop.repo）；"
    "合并之后，你的智能体会在半小时内用上。",
)
def loop() -> None:
    """Turn what you keep repeating into a nightly pull request.

    It goes to the git repository of your skills (loop.repo). Merge it, and your agents have it
    within half an hour.
    """


@loop.command(example="twiceshy loop install --dry-run", zh="让循环每 30 分钟及开机时运行一次。")
@helptext.option(
    "--scheduler",
    type=click.Choice(["cron", "systemd", "launchd"]),
    help="By default, the first of these that this machine has.",
    zh="默认使用这台机器上最先找到的那个。",
)
@changing.with_flags
def install(scheduler: str | None, flags: Flags) -> None:
    """Schedule the loop for every 30 minutes, and at boot."""
    asked = installation.Schedule(scheduler)
    if not flags.run(asked, lambda plan: _print_plan(plan.work), tr("Go ahead?", "继续吗？")):
        return
    for problem in health.problems(Home.find()):
        output.warn(problem)
    output.say(
        tr(
            "Scheduled. `twiceshy loop run --dry-run` shows what it would propose now.",
            "已加入定时任务。`twiceshy loop run --dry-run` 可以显示它现在会提议什么。",
        )
    )


def _print_plan(plan: installation.Plan) -> None:
    output.say(
        tr(
            f"Your agents will get the skills in {plan.repository}, and the rules that you repeat "
            f"will be proposed there. For {plan.scheduler}:",
            f"你的智能体将获得 {plan.repository} 中的技能，你反复说的规则也会提议到那里。"
            f"写入 {plan.scheduler} 的内容：",
        )
    )
    output.diff(plan.entry, indent=2)
    if plan.denylist.changes:
        file = output.short_path(plan.denylist.path)
        output.say(tr(f"A first denylist, in {file}:", f"初始的禁用词表，写入 {file}："))
        output.diff(plan.denylist.after, indent=2)


@loop.command(example="twiceshy loop uninstall --yes", zh="取消循环的定时任务。技能和主题会保留。")
@options.dry_run
@options.yes
def uninstall(dry_run: bool, yes: bool) -> None:
    """Take the loop off the schedule. Skills and themes are kept."""
    schedulers = installation.plan_uninstall()
    if not schedulers:
        output.say(tr("The loop is not scheduled.", "循环没有加入定时任务。"))
    for name in schedulers:
        output.say(tr(f"Take the loop out of {name}.", f"从 {name} 中移除循环。"))
    if dry_run:
        return output.say_dry_run()
    options.confirm(tr("Go ahead?", "继续吗？"), yes=yes or not schedulers)
    installation.uninstall(Home.find())
    return output.say(tr("Done.", "已完成。")) if schedulers else None


@loop.command(
    example="twiceshy loop status --json", zh="显示定时任务、最近的运行和等你处理的内容。"
)
@options.as_json
def status(as_json: bool) -> None:
    """Show the schedule, the latest runs and what waits for you."""
    found = summary.status(Home.find(), time.time())
    if as_json:
        return output.print_json(found)
    never, unset = tr("never", "从未"), tr("none", "无")
    counts = [
        (str(summary.STATE_NAMES[name]), number)
        for name, number in found["themes"].items()
        if number
    ]

    def when(key: str, otherwise: str) -> str:
        return output.when(found[key]) if found[key] else otherwise

    output.facts(
        [
            (
                tr("Repository", "仓库"),
                found["repository"] or f"{unset} (`twiceshy config set loop.repo URL`)",
            ),
            (
                tr("Schedule", "定时任务"),
                found["scheduler"] or f"{unset} (`twiceshy loop install`)",
            ),
            (tr("Last tick", "上次触发"), when("last_tick", never)),
            (tr("Last run", "上次运行"), when("last_run", never)),
            (tr("Next run", "下次运行"), when("next_run", "")),
            (tr("Synced to", "已同步到"), (found["synced"] or "")[:7]),
            (tr("Themes", "主题"), output.tally(counts, "个") or unset),
            *((tr("Waiting", "等你处理"), one) for one in found["pull_requests"]),
            (tr("Log", "日志"), output.short_path(found["log"])),
        ]
    )
    for error in found["errors"]:
        output.warn(error)
    return None


@loop.command(
    example="twiceshy loop tick",
    zh="同步技能；如果当天的分析到期了，就运行它。\n定时任务调用的就是这条命令。",
)
@options.dry_run
@options.idle_yes
@options.as_json
def tick(dry_run: bool, as_json: bool) -> None:
    """Sync the skills, and do the day's run if it is due.

    This is what the schedule calls.
    """
    report = (ticks.foreseen_tick if dry_run else ticks.tick)(Home.find(), time.time())
    if as_json:
        output.print_json(report)
    elif dry_run:
        both = tr(
            "It would sync the skills, and do the day's run.", "将同步技能，并进行当天的运行。"
        )
        sync = tr(
            "It would only sync the skills: no run is due.", "只会同步技能，还没到运行的时间。"
        )
        output.say(both if report["day"] else sync)
        output.say_dry_run()
    elif report["busy"]:
        output.say(tr("The loop is running already.", "循环已经在运行。"))
    else:
        for notice in report["notices"]:
            output.say(notice)
        for error in report["errors"]:
            output.warn(error)
        if not report["notices"] and not report["errors"]:
            output.say(tr("There is nothing new.", "没有新的内容。"))
    if report["errors"]:
        raise click.exceptions.Exit(1)


@loop.command(
    example="twiceshy loop run --dry-run",
    zh="学习新内容，并立即提议已达标的规则。\n有规则被拦下时，退出码为 1。",
)
@options.dry_run
@options.idle_yes
@options.as_json
def run(dry_run: bool, as_json: bool) -> None:
    """Learn what is new, and propose what qualifies now.

    It exits 1 if a rule was stopped from being pushed.
    """
    report = ticks.run(Home.find(), time.time(), dry_run=dry_run)
    if as_json:
        output.print_json(report)
    else:
        _print_run(report)
    if report["stopped"]:
        raise click.exceptions.Exit(1)


def _print_run(report: output.Json) -> None:
    if change := report["change"]:
        title, _, body = change["message"].partition("\n")
        output.heading(title)
        for line in filter(None, body.splitlines()) if report["dry_run"] else ():
            output.say(line, indent=2)
        output.diff(change["diff"], indent=2)
    elif not report["stopped"] and not report["notices"]:
        count = len(report["themes"])
        output.say(
            tr(
                "There is nothing to propose. "
                f"`twiceshy loop themes` has {counted(count, 'theme')}.",
                f"没有可提议的内容。`twiceshy loop themes` 中有 {count:,} 个主题。",
            )
            if count and not report["dry_run"]
            else tr("There is nothing to propose.", "没有可提议的内容。")
        )
    for notice in report["notices"]:
        output.say(notice)
    for warning in (*report["stopped"], *report["warnings"]):
        output.warn(warning)
    if report["dry_run"]:
        output.say_dry_run()


@loop.command(example="twiceshy loop themes --json", zh="列出你反复说过的规则，以及各自的结果。")
@options.as_json
def themes(as_json: bool) -> None:
    """List the rules that you have stated, and what became of each."""
    found = summary.themes(Home.find(), Path.cwd())
    if as_json:
        return output.print_json(found)
    if not found:
        output.say(
            tr(
                "There are no themes yet. `twiceshy loop run` looks for them.",
                "还没有主题。`twiceshy loop run` 会去寻找。",
            )
        )
    for theme in found:
        about = [
            str(summary.STATE_NAMES[theme["state"]]),
            *summary.about(theme),
            theme["pull_request"],
        ]
        output.say(theme["text"], lead=output.styled(theme["lesson"], fg="cyan") + "  ")
        for line in filter(None, [tr("; ", "；").join(filter(None, about)), theme["note"]]):
            output.say(line, indent=len(theme["lesson"]) + 2, dim=True)
    return None
