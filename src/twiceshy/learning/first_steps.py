"""The command was right, but another had to run first."""

import re
from typing import NamedTuple

from twiceshy.core.language import Wording
from twiceshy.detect import programs, shell
from twiceshy.detect.shell import ELIDED, Step
from twiceshy.learning.attempts import Attempt, Waiting
from twiceshy.learning.changes import MAX_SHOWN, Change, is_impersonal, is_near
from twiceshy.learning.diagnosis import Trouble
from twiceshy.learning.difference import Difference

# Something is absent that an install or a build supplies, whichever command asks for it next.
_LACKS = ("dependencies_not_installed", "missing_module", "missing_program", "missing_variable")
_OF_ONE_RUN = re.compile(r"(?:^|[ =])['\"]?(?:/|~|[A-Za-z]:[/\\])|\b[0-9a-f]{7,}\b|\d{3}|@v?\d")


class FirstStep(NamedTuple):
    call_id: str
    step: Step
    change: Change


def first_step(
    waiting: Waiting, difference: Difference, ran: list[tuple[str, Step]]
) -> FirstStep | None:
    """Of the steps that ran before the command worked, the one that it needed."""
    trouble = waiting.trouble
    lacks = trouble.error_class in _LACKS
    if trouble.noise and (not trouble.error_class or waiting.edited):
        return None
    if programs.only_looks(trouble.step) and not lacks:
        return None  # it saw how things stood, and then they changed
    if not (lacks or is_near(difference)):
        return None
    already = [step.words for step in waiting.attempt.steps]
    ran = [(call, step) for call, step in ran if step.words not in already]
    if waiting.progress:  # what came after that was for the next error
        first = waiting.progress.template
        ran = [pair for pair in ran if f"{first} ".startswith(f"{programs.title(pair[1])} ")] or ran
    likely = [(call, step) for call, step in ran if programs.sets_up(step) or _named(step, trouble)]
    if not likely and (len(ran) != 1 or waiting.edited):
        return None
    call, step = max(reversed(likely or ran), key=lambda pair: _named(pair[1], trouble))
    line = shell.shown([*step.wrapper, *step.spelled])
    lasting = len(line) <= MAX_SHOWN + 30 and not _OF_ONE_RUN.search(line.partition(" ")[2])
    if not lasting and step.program not in ("source", "."):
        line = f"{programs.title(step)} {ELIDED}"
    supplies = lacks and (
        step.program in trouble.step.programs or "module" not in trouble.error_class
    )
    clean = not waiting.edited or supplies or _named(step, trouble)
    proven = (
        bool(likely) and clean and (lasting or not line.endswith(ELIDED) or _named(step, trouble))
    )
    portable = step.program == trouble.step.program and is_impersonal(step.words, trouble)
    return FirstStep(call, step, Change(line, _run_first(line), proven, portable, True))


def as_told(waiting: Waiting, attempt: Attempt) -> FirstStep | None:
    """The error said what to run, and the agent ran it."""
    trouble = waiting.trouble
    told = (s for s in attempt.steps if _is_asked_for(s, trouble) and programs.sets_up(s))
    step = None if trouble.noise else next(told, None)
    if step is None or len(step.text) > MAX_SHOWN:
        return None
    change = Change(step.text, _run_first(step.text), cures_many=True)
    return FirstStep(attempt.id, step, change)


def _run_first(line: str) -> Wording:
    return Wording(f"Run `{line}` first.", f"先运行 `{line}`。")


def _named(step: Step, trouble: Trouble) -> bool:
    """Does the error ask for this step, or the step supply what the error misses?"""
    name = trouble.name.lower()
    if name and programs.sets_up(step) and any(name in word.lower() for word in step.words[1:]):
        return True
    return _is_asked_for(step, trouble)


def _is_asked_for(step: Step, trouble: Trouble) -> bool:
    if programs.is_own_script(step) and step.program != trouble.step.program:
        return step.program in trouble.line or step.words[0].removeprefix("./") in trouble.suggested
    if not trouble.suggested:
        return False
    title = programs.title(step)
    asked = all(word in trouble.suggested for word in title.split())
    return " " in title and asked and title != programs.title(trouble.step)
