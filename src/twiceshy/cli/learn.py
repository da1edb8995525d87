"""`learn`."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from twiceshy.app.home import Home
from twiceshy.app.passes import learning, sources
from twiceshy.app.passes.sources import Source
from twiceshy.cli import helptext, options, output
from twiceshy.core.errors import UsageError
from twiceshy.core.language import tr
from twiceshy.core.text import counted, shorten

SHOWN = 8


@helptext.command(
    example="twiceshy learn ~/backup/.claude",
    zh="从智能体会话记录的新内容中学习。\n"
    "安装钩子后，每轮对话结束时都会自动学习。PATH 可以是一份会话记录、"
    "存放会话记录的文件夹或主目录的副本；不指定则读取所有宿主的历史记录。"
    "PATH 为 - 时，从标准输入读取其他智能体的事件，每行一个 JSON 对象。",
)
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path))
@helptext.option(
    "--deep",
    is_flag=True,
    help="Then have the model that you set up (llm.*) judge candidates and read long messages.",
    zh="随后让你配置的模型（llm.*）评判候选，并阅读长消息。",
)
@options.dry_run
@options.idle_yes
@options.as_json
def learn(paths: tuple[Path, ...], deep: bool, dry_run: bool, as_json: bool) -> None:
    """Learn from what is new in your agents' transcripts.

    Once the hooks are installed this happens by itself after every turn. A PATH is a transcript,
    a folder of them or a copied home; without one, every host's history is read. With -, any
    other agent's events are read from standard input, one JSON object a line.
    """
    if Path("-") in paths:
        _learn_events(is_alone=len(paths) == 1 and not deep, dry_run=dry_run, as_json=as_json)
        return
    report = run(sources.named_or_all(paths), dry_run=dry_run, deep=deep)
    if as_json:
        output.print_json(report)
        return
    print_report(report)
    if deep:
        output.say()
        (_print_plan if dry_run else _print_deep)(report["deep"])
    if dry_run:
        output.say_dry_run()


def run(found: Sequence[Source], *, dry_run: bool = False, deep: bool = False) -> output.Json:
    with output.progress_bar(tr("Reading history", "正在读取历史记录")) as progress:
        if deep:
            # Only here, so that no other command loads the code that reaches a network.
            from twiceshy.app.deep.asking import learn as learn_deep

            report = learn_deep(Home.find(), found, progress, _on_wait, _on_call, dry_run=dry_run)
        else:
            report = learning.learn(Home.find(), found, progress, _on_wait, dry_run=dry_run)
    for warning in report["warnings"]:
        output.warn(warning)
    return report


def _learn_events(*, is_alone: bool, dry_run: bool, as_json: bool) -> None:
    from twiceshy.app.passes import other_agents

    if not is_alone or sys.stdin is None or sys.stdin.isatty():
        raise UsageError(
            tr(
                "Pipe the events in, with no other PATH and no --deep: "
                "`twiceshy learn - < events.jsonl`",
                "请通过管道传入事件，不要带其他 PATH 或 --deep：`twiceshy learn - < events.jsonl`",
            )
        )
    report = other_agents.learn_from(Home.find(), sys.stdin.buffer, _on_wait, dry_run=dry_run)
    for bad in report["bad_lines"][: other_agents.MOST_NAMED]:
        number, problem = bad["line"], bad["why"]
        output.warn(tr(f"Skipped line {number}: {problem}.", f"跳过了第 {number} 行：{problem}。"))
    for warning in report["warnings"]:
        output.warn(warning)
    if as_json:
        output.print_json(report)
    else:
        _print_learned(report)
        if dry_run:
            output.say_dry_run()
    if report["bad_lines"]:
        raise click.exceptions.Exit(1)


def _on_wait() -> None:
    click.echo(
        tr(
            "Waiting for a learning pass that is already running...",
            "已有一次学习正在进行，等它结束……",
        ),
        err=True,
    )


def print_report(report: output.Json) -> None:
    if not report["transcripts"]:
        output.say(tr("There are no new transcripts to read.", "没有新的会话记录可读。"))
        return
    _print_learned(report)


def _print_learned(report: output.Json) -> None:
    active = [lesson for lesson in report["lessons"] if lesson["status"] == "active"]
    held = sum(lesson["status"] == "held" for lesson in report["lessons"])
    output.say(_summary(report, len(active)))
    rules = [lesson for lesson in active if lesson["kind"] == "preference"]
    mistakes = [lesson for lesson in active if lesson["kind"] != "preference"]
    most = tr("The mistakes that come back most", "最常重犯的错误")
    _section(most if len(mistakes) > SHOWN else tr("New lessons", "新的经验"), mistakes)
    _section(tr("Rules that you stated", "你说过的规则"), rules)
    if cold := sum(lesson["tier"] == "cold" for lesson in active):
        output.say()
        output.say(
            tr(
                f"From long ago, so not given when a session starts: {counted(cold, 'lesson')}. "
                "Each is given if its failure returns.",
                f"有 {cold:,} 条经验来自很久以前，会话开始时不给出，只在同样的失败再现时给出。",
            )
        )
    if held:
        output.say()
        output.say(
            tr(
                f"Held for your review: {counted(held, 'lesson')}. See `twiceshy review`.",
                f"暂扣了 {held:,} 条经验，等你审核。请运行 `twiceshy review`。",
            )
        )


def _section(title: str, lessons: list[output.Json], rest: str = "twiceshy list") -> None:
    if not lessons:
        return
    output.say()
    output.heading(title)
    output.lessons(lessons[:SHOWN], indent=2)
    if (more := len(lessons) - SHOWN) > 0:
        line = tr(f"and {more:,} more: `{rest}`", f"还有 {more:,} 条：`{rest}`")
        output.say(line, indent=2, dim=True)


def _summary(report: output.Json, learned: int) -> str:
    read, commands, failed = report["transcripts"], report["commands"], report["failures"]
    what = tr(counted(read, "transcript"), f"{read:,} 份会话记录")
    if "repeated_events" in report:
        new, old = report["events"], report["repeated_events"]
        what = tr(counted(new, "new event"), f"{new:,} 个新事件")
        what += tr(f" ({old:,} seen before)", f"（另有 {old:,} 个已读过）") if old else ""
    text = tr(
        f"Read {what}: {counted(commands, 'command')}, of which {failed:,} failed. ",
        f"读取了 {what}：共 {commands:,} 条命令，其中 {failed:,} 条失败。",
    )
    if skipped := report["skipped_lines"]:
        text += tr(
            f"Skipped {counted(skipped, 'unreadable line')}. ", f"跳过了无法解析的 {skipped:,} 行。"
        )
    if not learned:
        return text + tr("No new lessons.", "没有新的经验。")
    return text + tr(f"Learned {counted(learned, 'lesson')}.", f"学到了 {learned:,} 条经验。")


def _on_call(number: int) -> None:
    if sys.stderr.isatty():
        line = tr(f"Asking the model (call {number})...", f"正在询问模型（第 {number} 次）……")
        click.echo(("\n" if number == 1 else "") + line, err=True)


def _material(deep: output.Json) -> str:
    candidates, pieces = deep["candidates"], deep["message_pieces"]
    return tr(
        f"{counted(candidates, 'candidate')} and {counted(pieces, 'piece')} of long messages",
        f"{candidates:,} 条候选和 {pieces:,} 段长消息",
    )


def _print_deep(deep: output.Json) -> None:
    if not deep["candidates"] and not deep["message_pieces"]:
        nothing_new = tr("There is nothing new for the model.", "没有需要模型处理的新内容。")
        failed = tr("The model added nothing.", "模型没有带来新的结果。")
        output.say(nothing_new if deep["finished"] else failed)
        return
    proposed, retired = len(deep["proposed"]), deep["retired"]
    output.say(
        tr(
            f"The model read {_material(deep)}: {proposed:,} proposed, {retired:,} retired.",
            f"模型读了 {_material(deep)}：提议 {proposed:,} 条，停用 {retired:,} 条。",
        )
    )
    _section(
        tr("Waiting for you in `twiceshy review`", "等你用 `twiceshy review` 审核"),
        deep["proposed"],
        rest="twiceshy review",
    )


def _print_plan(deep: output.Json) -> None:
    calls, size, where = deep["calls"], deep["tokens"], deep["destination"]
    if not calls:
        output.say(tr("There is nothing new for the model.", "没有需要模型处理的新内容。"))
        return
    output.say(
        tr(
            f"Would send {_material(deep)} to {where}: {counted(calls, 'call')} and about "
            f"{counted(size, 'token')}, as far as the daily caps allow. Nothing was sent.",
            f"将向 {where} 发送 {_material(deep)}：调用 {calls:,} 次，约 {size:,} 个 token，"
            "以每日上限为限。这次没有发送任何内容。",
        )
    )
    for text in deep["would_send"][:SHOWN]:
        output.say(shorten(text, 160), lead="> ", indent=2)
    if deep["would_send"]:
        output.say(
            tr("--json shows all of it.", "加上 --json 可查看全部内容。"), indent=2, dim=True
        )
