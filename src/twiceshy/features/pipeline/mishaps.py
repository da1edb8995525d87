"""Picks out the mistakes in a run that could become lessons. Most refusals teach nothing."""

from collections.abc import Iterator, Sequence

from twiceshy.core.language import Wording, tr
from twiceshy.core.text import shorten
from twiceshy.features.pipeline.forms import Form, Pitfalls, Round, Severity
from twiceshy.features.pipeline.state import Mishap, Result, Run

MOST = 8  # in one run
_LONGEST = 200
_CLAIM_LEADS = ("Before you report that tests pass", "报告测试通过之前")


def after(
    run: Run, form: Form, problems: Sequence[Wording], false_claims: Sequence[tuple[str, Result]]
) -> list[Mishap]:
    context = shorten(run.task, _LONGEST)
    found = {one.lesson: one for one in run.mishaps}
    was_caught = any(one.lesson.startswith(_CLAIM_LEADS) for one in run.mishaps)
    new = [
        *(_false_claim(*claim) for claim in false_claims[: 0 if was_caught else 1]),
        *(() if problems else _fixed(form)),
    ]
    for reflection, lesson in new:
        found.setdefault(lesson, Mishap(context, shorten(reflection, 2 * _LONGEST), lesson))
    return list(found.values())[:MOST]


def _false_claim(command: str, result: Result) -> tuple[str, str]:
    en, zh = _CLAIM_LEADS
    command = shorten(command, _LONGEST)
    return (
        tr(
            f"A test was claimed to pass, but {result.fault.en}.",
            f"声称测试已通过，但实际上{result.fault.zh}。",
        ),
        tr(
            f"{en}, run them (`{command}`) and read the result.",
            f"{zh}，先真正运行（`{command}`）并查看结果。",
        ),
    )


def _fixed(form: Form) -> Iterator[tuple[str, str]]:
    """Yield (problem, lesson) for each defect or risk with a lesson, and each risk above low."""
    defects = form.defects if isinstance(form, Round) else []
    yield from ((one.text, shorten(one.lesson, 2 * _LONGEST)) for one in defects if one.lesson)
    for risk in form.risks if isinstance(form, Pitfalls) else []:
        if risk.lesson:
            yield risk.text, shorten(risk.lesson, 2 * _LONGEST)
        elif risk.severity is not Severity.LOW:
            trap, fix = shorten(risk.text, _LONGEST).rstrip(".。"), shorten(risk.fix, _LONGEST)
            yield risk.text, tr(f"Pitfall: {trap}. Fix: {fix}", f"暗坑：{trap}。修复：{fix}")
