"""`start`, `next`, `submit` and `status`, for the command line and for MCP."""

import contextlib
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from twiceshy.core import language
from twiceshy.core.errors import TwiceshyError, UsageError
from twiceshy.core.language import tr
from twiceshy.core.text import shorten
from twiceshy.engine.home import Home
from twiceshy.engine.reports.views import Json
from twiceshy.features.pipeline import check_commands, forms, gates, guide
from twiceshy.features.pipeline.bench import Bench
from twiceshy.features.pipeline.folder import DamagedError, Folder
from twiceshy.features.pipeline.forms import Stage
from twiceshy.features.pipeline.state import Result, Run
from twiceshy.safety import threats

MAX_TASK = 8000


class Tests(NamedTuple):
    """The `--run` options and the time limit, which only `full test` supplies."""

    options: Sequence[str]
    seconds: float


def start(home: Home, here: Path, task: str, *, again: bool = False, dry_run: bool = False) -> Json:
    bench, run = begun(home, here, task, again=again, dry_run=dry_run)
    return bench.status(run) | {"instructions": bench.instructions(run)}


def begun(home: Home, here: Path, task: str, *, again: bool, dry_run: bool) -> tuple[Bench, Run]:
    """Start a run, or resume an unfinished one with the same task."""
    bench = Bench.around(home, here)
    task = _checked_task(bench, task)
    try:
        old = bench.folder.load()
    except DamagedError:
        if not again:
            raise
        old = None
    if old and old.stage is Stage.DONE:
        bench = Bench(home, Folder(here.resolve()))
        old = bench.folder.load()
    if old and old.stage is not Stage.DONE and not again:
        if old.task == task:
            return bench, old
        theirs = shorten(guide.safe(old.task), 80)
        raise TwiceshyError(
            tr(
                f"Another task is unfinished in {bench.root}: “{theirs}”. `twiceshy full next` "
                "takes it up; `--again` gives it up, and keeps its reports.",
                f"{bench.root} 中还有未完成的任务：“{theirs}”。`twiceshy full next` 可以继续；"
                "加上 `--again` 则放弃它，已有的报告会保留。",
            )
        )
    run = Run(task=task, language=language.current(), started=time.time())
    if not dry_run:
        with bench.folder.locked():
            if old:
                bench.save(old, old)
            bench.write(bench.folder.plan_start(run))
    return bench, run


def resume(home: Home, here: Path) -> Json:
    bench = Bench.around(home, here)
    run = settled(bench)
    return bench.status(run) | {"instructions": bench.instructions(run)}


def settled(bench: Bench) -> Run:
    """Return the run, after saving any report or lesson missed by an interruption or a sandbox."""
    bench.run()  # so that no lock is made where there is no run
    with bench.folder.locked():
        run = bench.run()
        return bench.save(run, run)


def status(home: Home, here: Path) -> Json:
    bench = Bench.around(home, here)
    return bench.status(bench.run())


def submit(
    home: Home, here: Path, text: str, tests: Tests | None = None, *, dry_run: bool = False
) -> Json:
    bench = Bench.around(home, here)
    bench.run()
    with contextlib.nullcontext() if dry_run else bench.folder.locked():
        before = bench.run()
        if before.stage is Stage.DONE:
            raise TwiceshyError(
                tr(
                    'This pipeline is finished. Begin another with `twiceshy full start "TASK"`.',
                    '这条流水线已经完成。要开始新的，请运行 `twiceshy full start "任务"`。',
                )
            )
        form = forms.parse(before.stage, text, bench.redact)
        runner = _runner(bench, before, tests) if tests else None
        run, problems, results = gates.judge(
            before, form, bench.root, runner, time.time(), dry_run=dry_run
        )
        run = before if dry_run else bench.save(before, run)
    is_over = bool(problems) or dry_run
    return bench.status(run) | {
        "accepted": not problems,
        "problems": [guide.safe(str(problem)) for problem in problems],
        "results": [_shown(result) for result in results],
        "instructions": "" if is_over else bench.instructions(run, is_resuming=False),
    }


def _runner(bench: Bench, run: Run, tests: Tests) -> check_commands.Runner:
    if tests.options and run.stage < Stage.TEST:
        raise UsageError(
            tr(
                "Tests are run from stage 3 on. Use `twiceshy full submit`.",
                "从第 3 阶段起才运行测试。请使用 `twiceshy full submit`。",
            )
        )
    given = check_commands.parse(tests.options, bench.redact)
    if denial := bench.denial(list(given.values())):
        raise TwiceshyError(denial)
    check_commands.refuse_harm(given.values())
    return check_commands.Runner(bench.root, given, tests.seconds, bench.redact)


def _shown(result: Result) -> Json:
    return {
        "case": result.case,
        "passed": not result.fault,
        "exit": result.status,
        "fault": str(result.fault),
        "output": guide.safe(result.output),
    }


def _checked_task(bench: Bench, task: str) -> str:
    task = task.encode(errors="replace").decode().strip()
    if not task:
        raise UsageError(
            tr(
                'Say what to deliver. Try: twiceshy full start "A script that totals orders.csv"',
                '请说明要交付什么。试试：twiceshy full start "写一个汇总订单表的脚本"',
            )
        )
    if len(task) > MAX_TASK:
        why = tr(f"it is over {MAX_TASK:,} characters", f"它超过了 {MAX_TASK:,} 个字符")
    elif kinds := threats.scan(task):
        why = str(threats.suspicion(kinds))
    else:
        return bench.redact(task)
    raise UsageError(
        tr(
            f"The task was not taken, because {why}. Put the details in a file, and name that.",
            f"没有接受这个任务，因为{why}。请把细节写进文件，再在任务中提到它。",
        )
    )
