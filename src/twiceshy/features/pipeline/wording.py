"""A status and a verdict as text, the same in a terminal and over MCP."""

from twiceshy.core.language import Wording, tr
from twiceshy.engine.reports.views import Json

_MOST_OUTPUTS = 5
_REVIEW = Wording(" (`twiceshy list --status candidate`)", "（`twiceshy list --status candidate`）")
_NEXT = Wording(
    " (`twiceshy full next`, outside the agent's sandbox, keeps them)",
    "（在智能体的沙箱之外运行 `twiceshy full next` 即可保存）",
)


def facts(status: Json) -> list[tuple[str, str]]:
    claimed, checked, lessons = status["claimed"], status["checked"], status["lessons"]
    passed, cases, weight = checked["passed"], checked["cases"], checked["tested_weight"]
    tests = tr(
        f"{passed} of {cases} pass, covering {weight:.0f}% of the checklist's weight",
        f"{cases} 个中有 {passed} 个通过，覆盖清单 {weight:.0f}% 的权重",
    )
    filed, waiting = lessons["filed"], lessons["waiting"]
    rows = [
        (tr("Task", "任务"), status["task"]),
        (tr("Progress", "进度"), status["title"]),
        (tr("Checklist (claimed)", "清单（自评）"), _scores(claimed["checklist"])),
        (tr("Rounds (claimed)", "各轮（自评）"), _scores(*claimed["rounds"])),
        (tr("Tests (checked)", "测试（已核验）"), cases and tests),
        (tr("Final score (claimed)", "最终得分（自评）"), _scores(claimed["final"])),
        (tr("Candidate lessons", "候选经验"), filed and f"{filed}{_REVIEW}"),
        (tr("Lessons not kept yet", "尚未保存的经验"), waiting and f"{waiting}{_NEXT}"),
    ]
    return [(name, value) for name, value in rows if value]


def verdict(report: Json) -> str:
    lines = []
    if results := report["results"]:
        passed = sum(one["passed"] for one in results)
        lines.append(
            tr(
                f"twiceshy ran the cases: {passed} of {len(results)} passed.",
                f"twiceshy 运行了用例：{len(results)} 个中有 {passed} 个通过。",
            )
        )
    if report["accepted"]:
        lines += [tr("Accepted.", "已接受。"), "", report["instructions"]]
        return "\n".join(lines).rstrip()
    lines.append(tr("Refused. Mend this, then submit again:", "已拒绝。请解决下列问题后重新提交："))
    lines += [f"- {problem}" for problem in report["problems"]]
    failed = {one["output"]: one["case"] for one in reversed(results) if not one["passed"]}
    for output, case in list(reversed(failed.items()))[:_MOST_OUTPUTS]:
        if output:
            lines += ["", tr(f"The output of {case} ends:", f"{case} 输出的末尾：")]
            lines += [f"    {line}" for line in output.splitlines()]
    return "\n".join(lines)


def _scores(*scores: float | None) -> str:
    return " → ".join(f"{score:g}" for score in scores if score is not None)
