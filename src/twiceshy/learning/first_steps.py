"""The command was right, but another had to run first."""

from twiceshy.learning import programs
from twiceshy.learning.attempts import Waiting
from twiceshy.learning.changes import MAX_SHOWN, Change, is_impersonal
from twiceshy.learning.diagnosis import Trouble
from twiceshy.learning.shell import ELIDED, Step

# An edit cannot be what supplied these.
_BEYOND_EDITS = ("missing_program", "missing_variable")


def first_step(waiting: Waiting, ran: list[tuple[str, Step]]) -> tuple[str, Step, Change] | None:
    """Of the steps that ran before the command worked, the one that it needed."""
    trouble = waiting.trouble
    if trouble.noise and (not trouble.error_class or waiting.edited):
        return None
    already = [step.words for step in waiting.attempt.steps]
    ran = [(call, step) for call, step in ran if step.words not in already]
    likely = [(call, step) for call, step in ran if programs.sets_up(step) or _named(step, trouble)]
    if not likely and (len(ran) != 1 or waiting.edited):
        return None
    call, step = max(reversed(likely or ran), key=lambda pair: _named(pair[1], trouble))
    line = " ".join([*step.wrapper, *step.spelled])
    if len(line) > MAX_SHOWN + 30:
        line = f"{programs.title(step)} {ELIDED}"
    clean = not waiting.edited or trouble.error_class in _BEYOND_EDITS or _named(step, trouble)
    supplies = bool(trouble.error_class) and step.program in trouble.step.programs
    proven = bool(likely) and (clean or supplies)
    portable = step.program == trouble.step.program and is_impersonal(step.words, trouble)
    return call, step, Change(line, f"Run `{line}` first.", proven, portable, cures_many=True)


def _named(step: Step, trouble: Trouble) -> bool:
    """Does the error ask for this step, or the step supply what the error misses?"""
    name = trouble.name.lower()
    if name and programs.sets_up(step) and any(name in word.lower() for word in step.words[1:]):
        return True
    title = programs.title(step)
    return " " in title and title in trouble.line and title != programs.title(trouble.step)
