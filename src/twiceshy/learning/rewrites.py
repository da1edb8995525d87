"""The same task done another way, where no one change can be named."""

from twiceshy.core.language import Wording
from twiceshy.core.lessons import Finding, Fix
from twiceshy.core.text import shorten
from twiceshy.detect import programs
from twiceshy.detect.catalogue.base import About, ErrorClass
from twiceshy.detect.catalogue.match import error_class_named
from twiceshy.detect.shell import ELIDED, Step
from twiceshy.learning import findings
from twiceshy.learning.attempts import TERM, Attempt, Waiting, mark
from twiceshy.learning.changes import MAX_SHOWN, Change

MAX_TRIES = 4  # a command written anew must come this soon to count as the same task
OVERLAP = 0.5  # of the shorter command's words
SURE_OVERLAP = 0.2  # where the error leaves no doubt that the command had to change
# Going on without what was missing is no sign that it will be missed again.
_MAY_BE_GUESSES = ("missing_module", "missing_path", "git_remote_branch", "pytest_node_id")


def rewritten(waiting: Waiting, attempt: Attempt) -> Fix | None:
    """A known cause gives a rewrite its meaning, so the advice is the usual remedy."""
    trouble, finding = waiting.trouble, waiting.finding
    known = error_class_named(trouble.error_class)
    if not known or not finding.remedy or known.name.startswith("sandbox_"):
        return None
    if waiting.tries > MAX_TRIES or trouble.is_probe:
        return None
    if trouble.noise and not (known.certain or known.about is About.SHELL):
        return None
    looked = programs.only_looks(trouble.step) or waiting.attempt.steps[0].program == "cat"
    if all(map(programs.only_looks, attempt.steps)) and not looked:
        return None
    if known.name == "missing_program" and trouble.name.lower() not in trouble.step.programs:
        return None  # a script wanted it, so the agent cannot simply do without
    sure = known.certain or known.about in (About.MACHINE, About.SHELL)
    same_tool = any(step.program == trouble.step.program for step in attempt.steps)
    refused = same_tool and known.name == "unknown_flag" and _is_installed(trouble.step)
    if not refused and _overlap(waiting, attempt) < (SURE_OVERLAP if sure else OVERLAP):
        return None
    return usual_remedy(finding, attempt, proven=sure or _will_recur(known, waiting, attempt))


def _will_recur(known: ErrorClass, waiting: Waiting, attempt: Attempt) -> bool:
    step = waiting.trouble.step
    if known.about is not About.PROJECT:
        return _is_installed(step)
    again = any(programs.title(other) == programs.title(step) for other in attempt.steps)
    return again and not waiting.edited and known.name not in _MAY_BE_GUESSES


def _is_installed(step: Step) -> bool:
    """Not a build of the program that is being worked on, whose options come and go."""
    return "/" not in step.words[0] or "." in step.program


def usual_remedy(finding: Finding, attempt: Attempt, *, proven: bool) -> Fix:
    return Fix(
        call_id=attempt.id,
        command=shorten("; ".join(step.text for step in attempt.steps), findings.MAX_COMMAND),
        template="",
        advice=finding.remedy,
        proven=proven,
        portable=finding.general,
    )


def alternative(waiting: Waiting, attempt: Attempt) -> tuple[Step, Change] | None:
    """For an error in no catalogue: at once, the same things were given to another command."""
    trouble = waiting.trouble
    if trouble.error_class or trouble.noise or trouble.is_probe or waiting.edited:
        return None
    if waiting.age > 2 or waiting.tries > 1 or programs.only_looks(trouble.step):
        return None
    if _overlap(waiting, attempt) < OVERLAP:
        return None
    failed = programs.title(trouble.step)
    if same := next((step for step in attempt.steps if programs.title(step) == failed), None):
        # Only a second session can show that this was more than one script's slip.
        line = same.text
        if same.words == trouble.step.words or len(line) > MAX_SHOWN + 30 or ELIDED in line:
            return None
        advice = Wording(f"This worked: `{line}`.", f"这样运行成功了：`{line}`。")
        return same, Change(line, advice, proven=False)
    tried = {programs.title(step) for step in waiting.attempt.steps}
    others = [step for step in attempt.steps if programs.title(step) not in tried]
    others = [
        step for step in others if not (step.is_filter or step.is_move or programs.edits(step))
    ]
    if len(others) != 1 or programs.only_looks(others[0]) or programs.sets_up(others[0]):
        return None
    named = {*failed.split(), trouble.step.program, *TERM.findall(failed)}
    if not (waiting.attempt.telling_marks & attempt.telling_marks) - set(map(mark, named)):
        return None  # they share only the tool, as one job and the next do
    title = programs.title(others[0])
    proven = others[0].program == trouble.step.program
    proven &= "http" not in trouble.line  # a status is about one address, not about the command
    advice = Wording(f"`{title}` worked instead.", f"改用 `{title}` 后成功了。")
    return others[0], Change(f"{title} ...", advice, proven)


def _overlap(waiting: Waiting, attempt: Attempt) -> float:
    before, after = waiting.attempt.telling_marks, attempt.telling_marks
    settings = (f"{k} {v}" for step in waiting.attempt.steps for k, v in step.variables.items())
    before -= set(map(mark, TERM.findall(" ".join([waiting.start, *settings]))))
    return len(before & after) / max(min(len(before), len(after)), 1)
