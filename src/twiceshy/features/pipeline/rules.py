"""Checks a submission for the problems that can be found without running anything."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from twiceshy.core.language import Wording
from twiceshy.core.text import listed
from twiceshy.features.pipeline import check_commands
from twiceshy.features.pipeline.forms import (
    Area,
    Case,
    Checklist,
    Kind,
    Pitfalls,
    Round,
    Severity,
    Side,
)
from twiceshy.features.pipeline.state import MIN_ITEMS, PASS_MARK, Run

Problems = Iterator[Wording]


def naming(names: Iterable[str], en: str, zh: str) -> Problems:
    """Yield one problem that lists all of `names`, or nothing if there are none."""
    if found := listed(list(dict.fromkeys(map(str, names)))):
        yield Wording(en.format(found.en), zh.format(found.zh))


def of_checklist(form: Checklist) -> Problems:
    items, asked = form.items, [one.id for one in form.requirements]
    if len(items) < MIN_ITEMS:
        yield Wording(
            f"The checklist needs {MIN_ITEMS} items or more, and has {len(items)}.",
            f"清单至少要有 {MIN_ITEMS} 项，现在只有 {len(items)} 项。",
        )
    yield from _unique(asked)
    yield from _unique([item.id for item in items])
    for texts in ([one.text for one in items], [one.check for one in items]):
        seen = Counter(text.casefold() for text in texts)
        yield from naming(
            (item.id for item, text in zip(items, texts, strict=True) if seen[text.casefold()] > 1),
            "Items {} repeat each other. Each needs a text and a check of its own.",
            "验收项 {} 互相重复。每一项都要有自己的内容和检查方法。",
        )
    covered = {id for item in items for id in item.covers}
    yield from naming(
        (id for id in asked if id not in covered), "No item covers {}.", "没有验收项覆盖 {}。"
    )
    yield from naming(
        (item.id for item in items if not item.covers or not set(item.covers) <= set(asked)),
        "`covers` must name requirements, by id, in {}.",
        "{} 的 `covers` 必须列出已有需求的 ID。",
    )
    if form.score < PASS_MARK:
        yield Wording(
            f"The checklist scores {form.score:g}, and needs {PASS_MARK}. Improve it.",
            f"清单得分 {form.score:g}，至少要 {PASS_MARK}。请改进清单。",
        )


def of_round(run: Run, form: Round) -> Problems:
    yield from _complete("critique", Side, form.critique)
    yield from of_scores(run, form.scores)
    yield from naming(
        (str(n) for n, one in enumerate(form.defects, 1) if _is_open(one.severity, one.fix)),
        "Fix each medium or high defect, and say how in `fix`. Still open: number {}.",
        "中、高级缺陷都要修复，并在 `fix` 中说明做法。尚未修复的是第 {} 个。",
    )


def of_scores(run: Run, scores: Mapping[str, float]) -> Problems:
    ids = [item.id for item in run.items]
    yield from _complete("scores", ids, scores)
    yield from naming(
        (id for id in scores if id not in ids),
        "`scores` names what is not on the checklist: {}.",
        "`scores` 中的 {} 不在清单上。",
    )


def of_cases(run: Run, cases: Sequence[Case], given: Mapping[str, str]) -> Problems:
    """Yield the problems with the test cases. `given` holds each case's `--run` command."""
    ids, items = [case.id for case in cases], {item.id for item in run.items}
    yield from _unique(ids)
    kinds = {case.kind for case in cases}
    yield from naming(
        (kind for kind in Kind if kind not in kinds),
        "A case of each kind is needed. Missing: {}.",
        "每类用例都至少要有一个，还缺 {}。",
    )
    if not any(case.core for case in cases):
        yield Wording("At least one case must be core.", "至少要有一个核心用例。")
    yield from naming(
        (case.id for case in cases if not items.issuperset(case.covers)),
        "`covers` must name checklist items, by id, in {}.",
        "{} 的 `covers` 必须是清单中验收项的 ID。",
    )
    yield from naming(
        (case.id for case in cases if case.exit and not case.output),
        "Any crash would pass {}. Give the expected message in `output`.",
        "任何崩溃都能让 {} 通过。请在 `output` 中给出预期的报错。",
    )
    yield from naming(
        (id for id in ids if id not in given),
        "Every case must be run now. Add `--run 'ID=COMMAND'` for {}.",
        "每个用例现在都要运行。请为 {} 加上 `--run 'ID=命令'`。",
    )
    yield from naming(
        (id for id in given if id not in ids), "`--run` names no case: {}.", "没有 {} 这样的用例。"
    )
    yield from naming(
        (
            id
            for id, command in run.commands.items()
            if not check_commands.are_same(given.get(id, command), command)
        ),
        "The same tests must run again, and the command of {} differs. "
        "`twiceshy full next` shows the commands.",
        "必须重新运行同样的测试，但 {} 的命令变了。`twiceshy full next` 会列出这些命令。",
    )


def of_pitfalls(run: Run, form: Pitfalls) -> Problems:
    yield from _complete("areas", Area, form.areas)
    yield from _unique([risk.id for risk in form.risks])
    fixed = {risk.id for risk in form.risks if risk.fix}
    yield from naming(
        (id for id in (*run.owed, *open_risks(form)) if id not in fixed),
        "Each risk once reported as medium or high must be listed with its `fix`. Still open: {}.",
        "凡是报告过的中、高风险，都要列出并给出 `fix`。尚未修复：{}。",
    )


def open_risks(form: Pitfalls) -> list[str]:
    return [risk.id for risk in form.risks if _is_open(risk.severity, risk.fix)]


def _is_open(severity: Severity, fix: str) -> bool:
    return severity is not Severity.LOW and not fix


def _unique(ids: Sequence[str]) -> Problems:
    repeated = (id for id, count in Counter(ids).items() if count > 1)
    return naming(repeated, "An id is used twice: {}.", "ID 重复：{}。")


def _complete(field: str, wanted: Iterable[str], given: Collection[str]) -> Problems:
    missing = (name for name in wanted if name not in given)
    return naming(missing, f"`{field}` lacks {{}}.", f"`{field}` 还缺 {{}}。")
