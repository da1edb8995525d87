"""The five stages' gates: each judges a submission and returns the updated run."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from twiceshy.core.errors import UsageError
from twiceshy.core.language import Wording, tr
from twiceshy.features.pipeline import deliverable, mishaps, rules
from twiceshy.features.pipeline.check_commands import Runner
from twiceshy.features.pipeline.forms import (
    Audit,
    Case,
    Cases,
    Checklist,
    Form,
    Pitfalls,
    Round,
    Severity,
    Stage,
)
from twiceshy.features.pipeline.state import MAX_ROUNDS, PASS_MARK, Refusal, Result, Run, Trial

KEPT_REFUSALS = 30
_NO_FILES = Wording("List the deliverable's files in `files`.", "请在 `files` 中列出交付物的文件。")
_UNCHANGED = Wording(
    "A fix or a higher score is reported, but no file of the deliverable has changed. Make the "
    "change, and add any other file that it touches to `files`.",
    "你报告了修复或更高的分数，但交付物的文件都没有变化。请先修改，并把其他相关文件加入 `files`。",
)


class Verdict(NamedTuple):
    run: Run
    problems: list[Wording]  # none if it was accepted
    results: list[Result]


def judge(
    run: Run, form: Form, root: Path, runner: Runner | None, now: float, *, dry_run: bool = False
) -> Verdict:
    """Judge a submission, and return the updated run with any problems and test results.

    Without a `runner`, no test can be run. A dry run stops before the tests.
    """
    gate = _Gate(run, root, runner, now, dry_run)
    passed = gate.through(form)
    if gate.problems:
        refusal = Refusal(run.stage, run.submissions + 1, now, gate.problems)
        after = replace(gate.run, refusals=[*run.refusals, refusal][-KEPT_REFUSALS:])
    else:
        after = replace(passed, owed=[], low_audit=None)
    learned = mishaps.after(run, form, gate.problems, gate.false_claims)
    after = replace(after, submissions=run.submissions + 1, mishaps=learned)
    return Verdict(after, gate.problems, gate.results)


class _Gate:
    """Checks one submission, collecting what is wrong in `problems`.

    Each stage's method returns the run as it would be if accepted. `run` is what a refusal keeps.
    """

    def __init__(
        self, run: Run, root: Path, runner: Runner | None, now: float, dry_run: bool
    ) -> None:
        self.run, self._root, self._runner = run, root, runner
        self._now, self._dry_run = now, dry_run
        self.problems: list[Wording] = []
        self.results: list[Result] = []
        self.false_claims: list[tuple[str, Result]] = []  # each with its command

    def through(self, form: Form) -> Run:
        if isinstance(form, Checklist):
            self.problems += rules.of_checklist(form)
            return replace(self.run, checklist=form, stage=Stage.ITERATE)
        files = deliverable.snapshot(self._root, self.run.files, form.files)
        self.problems += [] if files else [_NO_FILES]
        changed = deliverable.changed(self.run.files, files)
        run = replace(self.run, files=files)
        match form:
            case Round():
                return self._iterate(run, form, changed)
            case Cases():
                return self._test(run, form)
            case Pitfalls():
                return self._pitfalls(run, form, changed)
            case Audit():
                return self._audit(run, form, changed)

    def _iterate(self, run: Run, form: Round, changed: list[str]) -> Run:
        if form.round != (number := len(run.rounds) + 1):
            raise UsageError(
                tr(
                    f"That is round {form.round}, and round {number} is due. "
                    "`twiceshy full next` says what to do.",
                    f"这是第 {form.round} 轮，而现在该提交第 {number} 轮。"
                    "`twiceshy full next` 会说明要做什么。",
                )
            )
        self.problems += rules.of_round(run, form)
        run = replace(run, rounds=[*run.rounds, form])
        if run.gains and not changed and (run.gains[-1] > 0 or any(d.fix for d in form.defects)):
            self.problems.append(_UNCHANGED)
        is_over = number >= MAX_ROUNDS or run.has_levelled_off
        return replace(run, stage=Stage.TEST) if is_over else run

    def _test(self, run: Run, form: Cases) -> Run:
        core = {case.id for case in form.cases if case.core}
        self.problems += rules.naming(
            (id for id in run.owed if id not in core),
            "A core case that failed cannot be dropped or demoted. Bring back {}.",
            "失败过的核心用例不能删除，也不能降级。请恢复 {}。",
        )
        run = self._tried(run, form.cases)
        self._owe(one.case for one in self.results if one.fault and one.case in core)
        return replace(run, stage=Stage.PITFALLS)

    def _pitfalls(self, run: Run, form: Pitfalls, changed: list[str]) -> Run:
        self.problems += rules.of_pitfalls(run, form)
        self._owe(rules.open_risks(form))
        if not changed and any(risk.fix for risk in form.risks):
            self.problems.append(_UNCHANGED)
        run = self._tried(run, form.cases)
        if self.problems:
            self._owe(risk.id for risk in form.risks if risk.severity is not Severity.LOW)
        return replace(run, pitfalls=form, changed=changed, stage=Stage.AUDIT)

    def _audit(self, run: Run, form: Audit, changed: list[str]) -> Run:
        self.problems += rules.of_scores(run, form.scores)
        seen = {deliverable.name_in(self._root, f) for one in form.modules for f in one.files}
        self.problems += rules.naming(
            (name for name in run.files if name not in seen),
            "No module accounts for {}.",
            "没有哪个模块包含 {}。",
        )
        claimed = run.weighted(form.scores)
        if run.low_audit and run.low_audit[1] == run.files and claimed > run.low_audit[0]:
            self.problems.append(_UNCHANGED)
        if changed or (self._runner and self._runner.commands):
            run = self._tried(run, [])
        run = replace(run, audit=form, stage=Stage.DONE)
        if not self.problems and (score := run.final_score or 0) < PASS_MARK:
            self.problems.append(
                Wording(
                    f"The weighted score is {score:g}, and needs {PASS_MARK}. Improve the "
                    "deliverable, then audit it again.",
                    f"加权得分 {score:g}，至少要 {PASS_MARK}。请改进交付物，然后重新审计。",
                )
            )
            self.problems += rules.naming(
                sorted(run.failing_items),
                "An item scores 0 while a case that covers it fails: {}.",
                "覆盖它的用例仍然失败，所以计 0 分：{}。",
            )
            self.run = replace(self.run, low_audit=(claimed, run.files))
        return run

    def _tried(self, run: Run, new: Sequence[Case]) -> Run:
        """Run the earlier cases and the new ones, unless something is wrong already."""
        if self._runner is None:
            raise UsageError(
                tr(
                    "This submission needs the tests run, which only `twiceshy full test` does. "
                    "Run that in your shell, as `twiceshy full next` shows.",
                    "这次提交需要运行测试，而只有 `twiceshy full test` 会运行测试。"
                    "请照 `twiceshy full next` 的说明，在 shell 中运行它。",
                )
            )
        cases, commands = [*run.cases, *new], dict(self._runner.commands)
        self.problems += rules.of_cases(run, cases, commands)
        if self.problems or self._dry_run:
            return run
        self.results = self._runner.results(cases)
        # An earlier case is judged by its last result, not by what was first claimed for it.
        passing = {one.case for one in run.results if not one.fault}
        claimed = {case.id for case in new if case.passes}
        for case, result in zip(cases, self.results, strict=True):
            if result.fault and (case.core or case.id in claimed | passing):
                self.problems.append(_failure(case, result, case.id in claimed, case.id in passing))
            if result.fault and case.id in claimed:
                self.false_claims.append((commands[case.id], result))
        trials = [*run.trials, Trial(run.stage, self._now, self.results)]
        # A test may rebuild the deliverable, so hash the files again.
        files = deliverable.snapshot(self._root, run.files, ())
        return replace(run, cases=cases, commands=commands, trials=trials, files=files)

    def _owe(self, ids: Iterable[str]) -> None:
        self.run = replace(self.run, owed=list(dict.fromkeys([*self.run.owed, *ids])))


def _failure(case: Case, result: Result, was_claimed: bool, had_passed: bool) -> Wording:
    if was_claimed:
        lead = Wording("was claimed to pass, but", "声称已通过，但实际上")
    elif had_passed:
        lead = Wording("passed before, but now", "之前通过了，但现在")
    else:
        lead = Wording("is a core case, and", "是核心用例，而")
    return Wording(
        f"{case.id} {lead.en} {result.fault.en}.", f"{case.id} {lead.zh}{result.fault.zh}。"
    )
