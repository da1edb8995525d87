"""`skill retro`: looking back at a skill's runs."""

from collections import Counter
from pathlib import Path

import click

from twiceshy.core.errors import UsageError
from twiceshy.core.language import Wording, tr
from twiceshy.core.text import counted
from twiceshy.engine.reports.phrasing import when
from twiceshy.terminal import changing, helptext, options, output
from twiceshy.terminal.changing import Flags
from twiceshy.terminal.output import Json

_STATUS = {
    "ok": Wording("ok", "顺利"),
    "failed": Wording("failed", "失败"),
    "blocked": Wording("blocked", "受阻"),
}
_HEADINGS = {
    "step": Wording("Steps to fix", "需要修正的步骤"),
    "lesson": Wording("Lessons", "经验"),
    "one-off": Wording("One-offs, only reported", "偶发问题，仅作报告"),
}
_RESULTS = {
    "kept": Wording("new", "新增"),
    "known": Wording("already there", "已经有了"),
    "no_room": Wording("not kept: the file is full", "未保存：文件已满"),
}


@helptext.command(
    example='twiceshy skill retro deploy --rating 2 --note "Staging needs the VPN."',
    zh="复盘一个技能最近的运行，保存其中的经验。\nNAME 是技能的名字或它的文件夹。",
)
@click.argument("folder", metavar="NAME")
@helptext.option(
    "--note",
    default="",
    metavar="TEXT",
    help="What the run taught you.",
    zh="这次运行让你学到了什么。",
)
@helptext.option(
    "--category",
    type=click.Choice(list(_HEADINGS), case_sensitive=False),
    help="The note is a lesson (the default), a patch to propose, or only to be reported.",
    zh="备注是一条经验（lesson，默认）、一处待确认的修补（step），还是仅作报告（one-off）。",
)
@helptext.option(
    "--rating",
    type=click.Choice(list("12345")),
    help="How the latest run went. 1 and 2 count as failed.",
    zh="给最近一次运行打分，1 分和 2 分算作失败。",
)
@options.as_json
@changing.with_flags
def retro(
    folder: str, note: str, category: str | None, rating: str | None, as_json: bool, flags: Flags
) -> None:
    """Look back at a skill's latest runs, and keep what they taught.

    NAME is the skill's name or its folder.
    """
    from twiceshy.features.skills.classify_runs import Category
    from twiceshy.features.skills.retro import Feedback, Retro

    if category and not note.strip():
        raise UsageError(tr("--category needs a --note.", "--category 需要和 --note 一起使用。"))
    given = Feedback(note, Category(category or Category.LESSON), int(rating or 0))
    report = flags.result(Retro(folder, Path.cwd(), given))
    flags.print(report, _show, as_json=as_json)
    if report["own_check"] and report["own_check"]["faults"]:
        raise click.exceptions.Exit(1)


def use_in_words(use: Json) -> str:
    if not use["runs"]:
        return tr("no runs seen", "未见运行")
    endings = output.tally(
        [(str(word), use[key]) for key, word in _STATUS.items() if use[key]], "次"
    )
    last = when(use["last_used"])
    return tr(
        f"{counted(use['runs'], 'run')} ({endings}), the last {last}",
        f"运行 {use['runs']:,} 次（{endings}），最近一次 {last}",
    )


def _show(report: Json) -> None:
    output.say(use_in_words(report["use"]), lead=output.styled(report["name"], fg="cyan") + "  ")
    for run in report["runs"]:
        output.say(_run(run), lead=f"{when(run['at'])}  ", indent=2)
    for category, heading in _HEADINGS.items():
        if found := [one for one in report["findings"] if one["category"] == category]:
            output.say()
            output.heading(str(heading))
        for one in found:
            output.say(one["text"], lead="- ", indent=2)
            if result := _result(one, dry_run=report["dry_run"]):
                output.say(result, indent=4, dim=True)
    if report["runs"] and not report["findings"]:
        output.say(tr("These runs have nothing to teach.", "这些运行中没有可学的内容。"))
    if report["lessons"]:
        output.say()
        output.heading(tr(f"In {report['lessons_file']}", f"{report['lessons_file']} 中的经验"))
    for one in report["lessons"]:
        line, why = one["line"], one["withheld"]
        withheld = tr(
            f"Line {line} is given to no agent, because {why}.",
            f"第 {line} 行不会交给智能体，因为{why}。",
        )
        output.say(withheld if why else one["text"], lead="- ", indent=2)
    if report["own_check"]:
        _show_check(report["own_check"])


def _run(run: Json) -> str:
    turns, errors, seconds, rating = (run[key] for key in ("turns", "errors", "seconds", "rating"))
    parts = [
        str(_STATUS[run["status"]]),
        turns and tr(f"{counted(turns, 'turn')} in {seconds:,} s", f"{turns:,} 轮，{seconds:,} 秒"),
        errors and tr(counted(errors, "error"), f"{errors:,} 个错误"),
        run["blocked"] and run["status"] != "blocked" and tr("blocked on the way", "中途受阻"),
        rating and tr(f"rated {rating}", f"评分 {rating}"),
    ]
    return tr(", ", "，").join(filter(None, parts))


def _result(finding: Json, *, dry_run: bool) -> str:
    if id := finding["proposal"]:
        if dry_run:
            return tr("would wait for a yes", "将等待确认")
        return tr(f"waits in `twiceshy review` ({id})", f"在 `twiceshy review` 中等待确认（{id}）")
    return str(_RESULTS.get(finding["result"]) or finding["reason"] or "")


def _show_check(check: Json) -> None:
    passed = Counter(one["how"] for one in check["cases"] if one["passes"])
    total, points = len(check["cases"]), f"{check['points']}/{check['most_points']}"
    matched, silent, described = passed["matched"], passed["silent"], passed["described"]
    cases = tr(
        f"{passed.total()} of {total} pass: {matched} match a phrase, {silent} rightly match none, "
        f"and {described} need a model, so only the description's words were checked",
        f"{total} 个中通过 {passed.total()} 个：{matched} 个匹配到短语，{silent} 个正确地未匹配，"
        f"{described} 个要靠模型判断，只检查了描述中的措辞",
    )
    reviewed = check["last_review"]
    output.say()
    output.facts(
        [
            (tr("Audit", "审计"), f"{check['level']}, {points}"),
            (tr("Trigger cases", "触发用例"), cases),
            (tr("Last checked by itself", "上次自动检查"), when(reviewed) if reviewed else ""),
        ]
    )
    for fault in check["faults"]:
        output.say(fault, lead="- ", indent=2, fg="red")
