"""The seven reports, written anew from the run. Each figure says whether it was checked."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import NamedTuple

from twiceshy.core.language import Wording
from twiceshy.features.pipeline.forms import Stage
from twiceshy.features.pipeline.names import CHOICES, STAGES
from twiceshy.features.pipeline.page import Page, code
from twiceshy.features.pipeline.state import MAX_ROUNDS, PASS_MARK, SMALL_GAIN, Run, Trial


def _checklist(page: Page, run: Run) -> None:
    if not (form := run.checklist):
        return
    page.paragraph(
        f"The checklist's score: {form.score:g} (claimed). It has {len(form.items)} distinct "
        "items, which cover every listed requirement (checked).",
        f"清单得分：{form.score:g}（自评）。{len(form.items)} 个验收项互不重复，"
        "覆盖了列出的全部需求（已核验）。",
    )
    page.section("Requirements", "需求")
    page.table(
        "Id|Requirement|Items",
        "ID|需求|验收项",
        (
            (one.id, one.text, ", ".join(i.id for i in form.items if one.id in i.covers))
            for one in form.requirements
        ),
    )
    page.section("Items", "验收项")
    page.table(
        "Id|Item|How to check it|Weight",
        "ID|验收项|检查方法|权重",
        ((i.id, i.text, i.check, f"{run.weighted({i.id: 100}):.1f}%") for i in form.items),
    )


def _rounds(page: Page, run: Run) -> None:
    if not run.rounds:
        return
    gains = ["", *(f"{gain:+g}" for gain in run.gains)]
    page.table(
        "Round|Weighted score (claimed)|Gain",
        "轮次|加权得分（自评）|提升",
        ((str(n + 1), f"{score:g}", gains[n]) for n, score in enumerate(run.round_scores)),
    )
    if run.has_levelled_off:
        page.paragraph(
            f"It stopped after two rounds that each gained under {SMALL_GAIN}.",
            f"连续两轮的提升都不足 {SMALL_GAIN} 分，迭代结束。",
        )
    elif len(run.rounds) >= MAX_ROUNDS:
        page.paragraph(f"It stopped at {MAX_ROUNDS} rounds.", f"已满 {MAX_ROUNDS} 轮，迭代结束。")
    page.paragraph(
        "After the first round, every fix or gain came with a change to the files (checked).",
        "第 1 轮之后，每次修复或提分都伴随着文件的改动（已核验）。",
    )
    for one in run.rounds:
        page.section(f"Round {one.round}", f"第 {one.round} 轮")
        critique = ((page.of(CHOICES[side]), text) for side, text in one.critique.items())
        page.table("Side|Critique", "方面|评审意见", critique)
        if one.defects:
            defects = ((d.text, page.of(CHOICES[d.severity]), d.fix) for d in one.defects)
            page.table("Defect|Severity|Fix", "缺陷|级别|修复", defects)
        scores = ", ".join(f"{id} {score:g}" for id, score in one.scores.items())
        page.paragraph(f"Scores (claimed): {scores}", f"各项得分（自评）：{scores}")


def _cases(page: Page, run: Run) -> None:
    if not run.cases:
        return
    page.table(
        "Id|Kind|Core|Case|Items|Command|Exit status|Output holds",
        "ID|类别|核心|用例|验收项|命令|退出码|输出应包含",
        (
            (
                *(one.id, page.of(CHOICES[one.kind])),
                page.tr("yes", "是") if one.core else page.tr("no", "否"),
                *(one.text, ", ".join(one.covers), code(run.commands.get(one.id, ""))),
                *(str(one.exit), code(one.output)),
            )
            for one in run.cases
        ),
    )


def _trials(page: Page, run: Run) -> None:
    for trial in run.trials:
        _trial(page, trial)


def _trial(page: Page, trial: Trial) -> None:
    stage, at = STAGES[trial.stage], _when(trial.at)
    page.section(f"Run at the {stage.en} stage, {at}", f"{stage.zh}阶段的运行，{at}")
    passed, total = sum(not one.fault for one in trial.results), len(trial.results)
    page.paragraph(
        f"{passed} of {total} cases passed (checked).",
        f"{total} 个用例中有 {passed} 个通过（已核验）。",
    )
    failed = page.tr("failed: ", "失败：")
    page.table(
        "Case|Result|Last line of its output",
        "用例|结果|输出的最后一行",
        (
            (
                one.case,
                failed + page.of(one.fault) if one.fault else page.tr("passed", "通过"),
                code(one.output.rpartition("\n")[2]),
            )
            for one in trial.results
        ),
    )
    for one in trial.results:
        if one.fault and one.output:
            page.paragraph(f"The output of {one.case} ends:", f"{one.case} 输出的末尾：")
            page.quote(one.output)


def _risks(page: Page, run: Run) -> None:
    if not (form := run.pitfalls):
        return
    page.section("Where the agent looked (claimed)", "排查范围（自评）")
    areas = ((page.of(CHOICES[area]), text) for area, text in form.areas.items())
    page.table("Area|Findings", "方面|排查结果", areas)
    page.section("Risks (claimed)", "风险（自评）")
    page.table(
        "Id|Area|Severity|Risk|State",
        "ID|方面|级别|风险|状态",
        (
            (
                *(one.id, page.of(CHOICES[one.area]), page.of(CHOICES[one.severity]), one.text),
                page.tr("fixed", "已修复") if one.fix else page.tr("left", "未处理"),
            )
            for one in form.risks
        ),
    )


def _fixes(page: Page, run: Run) -> None:
    if not run.pitfalls:
        return
    page.section("Fixes (claimed)", "修复（自评）")
    fixes = ((one.id, one.text, one.fix) for one in run.pitfalls.risks if one.fix)
    page.table("Id|Risk|Fix", "ID|风险|修复", fixes)
    page.section("Files changed or added (checked)", "改动或新增的文件（已核验）")
    page.table("File", "文件", ([code(name)] for name in run.changed))
    for trial in run.trials:
        if trial.stage is Stage.PITFALLS:
            _trial(page, trial)


def _audit(page: Page, run: Run) -> None:
    if not (form := run.audit):
        return
    score, share = run.final_score, run.tested_share
    page.paragraph(
        f"Final weighted score: {score:g} (claimed; {PASS_MARK} passes). Items that make up "
        f"{share:.0f}% of the weight have cases, and those pass on the final files (checked).",
        f"最终加权得分：{score:g}（自评；{PASS_MARK} 分及格）。"
        f"占权重 {share:.0f}% 的验收项有用例，且在最终的文件上通过（已核验）。",
    )
    page.section("Modules (claimed)", "模块（自评）")
    modules = ((m.name, ", ".join(map(code, m.files)), m.findings) for m in form.modules)
    page.table("Module|Files|Findings", "模块|文件|审计结论", modules)
    page.section("Scores", "得分")
    rows, failing, tested = [], run.failing_items, run.tested_items
    for item in run.items:
        points, basis = f"{form.scores.get(item.id, 0):g}", page.tr("claimed", "自评")
        if item.id in failing:
            points, basis = "0", page.tr("checked: a case fails", "已核验：用例失败")
        elif item.id in tested:
            basis = page.tr("claimed; checked: its cases pass", "自评；已核验：用例通过")
        rows.append((item.id, item.text, f"{run.weighted({item.id: 100}):.1f}%", points, basis))
    page.table("Id|Item|Weight|Score|Basis", "ID|验收项|权重|得分|依据", rows)


class _Report(NamedTuple):
    stage: Stage
    title: Wording
    fill: Callable[[Page, Run], None]
    lists_refusals: bool = True

    @property
    def name(self) -> Wording:
        return self.title.map(lambda t: f"{self.stage:02}_{t.lower().replace(' ', '_')}.md")


_REPORTS = (
    _Report(Stage.REQUIREMENTS, Wording("Requirements checklist", "需求验收清单"), _checklist),
    _Report(Stage.ITERATE, Wording("Iteration log", "迭代过程记录"), _rounds),
    _Report(Stage.TEST, Wording("Test cases", "测试用例集"), _cases, lists_refusals=False),
    _Report(Stage.TEST, Wording("Test report", "测试报告"), _trials),
    _Report(Stage.PITFALLS, Wording("Pitfall risks", "暗坑风险清单"), _risks, lists_refusals=False),
    _Report(Stage.PITFALLS, Wording("Fix log", "修复记录"), _fixes),
    _Report(Stage.AUDIT, Wording("Module audit", "模块审计报告"), _audit),
)
NAMES = [name for report in _REPORTS for name in (report.name.en, report.name.zh)]


def of(run: Run) -> dict[str, str]:
    """Return the text of each report that has content so far, by file name."""
    found = {}
    for report in _REPORTS:
        refusals = [r for r in run.refusals if report.lists_refusals and r.stage is report.stage]
        has_begun = report.stage is Stage.ITERATE and run.rounds
        if run.stage <= report.stage and not (refusals or has_begun):
            continue
        page = Page(run.language)
        page.section(report.title.en, report.title.zh, level=1)
        page.paragraph(f"Task: {run.task}", f"任务：{run.task}")
        page.paragraph(
            '"Claimed" is the agent\'s own word. "Checked" is what twiceshy counted or ran itself.',
            "“自评”是智能体自己的说法；“已核验”是 twiceshy 亲自清点或运行的结果。",
        )
        if run.stage <= report.stage:
            page.paragraph("This stage has not been passed yet.", "这个阶段尚未通过。")
        report.fill(page, run)
        if refusals:
            page.section("Submissions that were refused", "被拒绝的提交")
            rows = ((_when(r.at), " ".join(map(page.of, r.problems))) for r in refusals)
            page.table("When|Why", "时间|原因", rows)
        found[page.of(report.name)] = str(page)
    return found


def _when(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%d %H:%M UTC")
