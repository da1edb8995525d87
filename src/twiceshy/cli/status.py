"""`status`."""

from pathlib import Path

import click

from twiceshy.cli import status_panel
from twiceshy.core.language import tr
from twiceshy.core.text import counted, shorten
from twiceshy.engine.home import Home
from twiceshy.engine.reports import host_phrasing, names
from twiceshy.hosts.discovery import title_of
from twiceshy.setup import status as health
from twiceshy.terminal import helptext, options, output


@helptext.command(example="twiceshy status --json", zh="查看它是否在正常工作，以及学到了什么。")
@helptext.option(
    "--line", is_flag=True, help="One line, for a status bar.", zh="只显示一行，可用于状态栏。"
)
@options.as_json
def status(line: bool, as_json: bool) -> None:
    """Show whether it is working, and what it has learned."""
    report = health.status(Home.find(), Path.cwd())
    if as_json:
        output.print_json(report)
        return
    if line:
        click.echo(status_panel.line(report))
        return
    hosts = host_phrasing.worth_showing(report["hosts"])
    rows = [(host["title"], host_phrasing.state(host)) for host in hosts]
    none = (tr("Agents", "智能体"), tr("none found on this machine", "本机没有找到"))
    output.facts([*(rows or [none]), *_totals(report)])
    status_panel.print_kinds(report["recorded"])
    status_panel.print_helped(report["helped_most"])
    if failure := report["last_failure"]:
        host, at = title_of(failure["host"]), output.when(failure["at"])
        output.say()
        output.heading(tr(f"Last failure ({host}, {at})", f"最近一次失败（{host}，{at}）"))
        output.say(shorten(failure["command"], 200), lead="$ ", indent=2)
        output.say(failure["verdict"], indent=2)
    for warning in report["warnings"]:
        output.say()
        output.say(warning, lead=output.warning_lead())


def _totals(report: output.Json) -> list[tuple[str, str]]:
    lessons = [(names.of(status), n) for status, n in report["lessons"].items() if n]
    redacted = [(names.of_redaction(kind), n) for kind, n in report["redacted"].items()]
    waiting = report["waiting_for_review"]
    to_review = tr(f"{waiting:,} (`twiceshy review`)", f"{waiting:,} 项（`twiceshy review`）")
    times, tokens = report["given"]["lessons"], report["given"]["tokens"]
    given = tr(
        f"{counted(times, 'time')}, {counted(tokens, 'token')}",
        f"{times:,} 次，共 {tokens:,} 个 token",
    )
    last_pass = output.when(report["last_pass"]) if report["last_pass"] else tr("never", "从未")
    upkeep = report["last_upkeep"]
    return [
        (tr("Lessons", "经验"), output.tally(lessons, "条") or tr("none yet", "还没有")),
        *status_panel.memory_rows(report),
        (tr("To review", "待审核"), to_review if waiting else ""),
        (tr("Given", "已给出"), given),
        (tr("Today", "今天"), status_panel.tokens_today(report["tokens"])),
        (tr("Redacted", "已脱敏"), output.tally(redacted, "处")),
        (tr("Model", "模型"), _model(report["model"]) if report["model"] else ""),
        (tr("Last pass", "上次学习"), last_pass),
        (tr("Last upkeep", "上次维护"), output.when(upkeep) if upkeep else ""),
        (tr("Data", "数据"), output.short_path(report["home"])),
    ]


def _model(model: output.Json) -> str:
    name = " ".join(filter(None, [model["route"], model["name"]]))
    calls, tokens, seconds = (f"{model['today'][k]:,}/{cap:,}" for k, cap in model["caps"].items())
    return tr(
        f"{name}; today {calls} calls, {tokens} tokens, {seconds} seconds",
        f"{name}；今天调用 {calls} 次，{tokens} 个 token，{seconds} 秒",
    )
