"""The same task done another way, where no one change can be named."""

from twiceshy.core.lessons import Finding, Fix
from twiceshy.core.text import shorten
from twiceshy.learning import findings, programs
from twiceshy.learning.attempts import Attempt, Waiting
from twiceshy.learning.catalogue.base import About
from twiceshy.learning.catalogue.match import error_class_named

MAX_TRIES = 4  # a command written anew must come this soon to count as the same task
OVERLAP = 0.5  # of the shorter command's words
SURE_OVERLAP = 0.2  # where the error leaves no doubt that the command had to change


def rewritten(waiting: Waiting, attempt: Attempt) -> Fix | None:
    """Only a known cause gives a rewrite its meaning, so the advice is the usual remedy."""
    trouble, finding = waiting.trouble, waiting.finding
    known = error_class_named(trouble.error_class)
    if not known or not finding.remedy or known.name.startswith("sandbox_"):
        return None
    if waiting.tries > MAX_TRIES or programs.is_probe(trouble.step):
        return None
    if trouble.noise and not (known.certain or known.about is About.SHELL):
        return None
    if all(map(programs.only_looks, attempt.steps)) and not programs.only_looks(trouble.step):
        return None
    sure = known.certain or known.about in (About.MACHINE, About.SHELL)
    shared = waiting.attempt.marks & attempt.marks
    least = min(len(waiting.attempt.marks), len(attempt.marks))
    if not shared or len(shared) < (SURE_OVERLAP if sure else OVERLAP) * least:
        return None
    return usual_remedy(finding, attempt, proven=sure or known.about is not About.PROJECT)


def usual_remedy(finding: Finding, attempt: Attempt, *, proven: bool) -> Fix:
    return Fix(
        call_id=attempt.id,
        command=shorten("; ".join(step.text for step in attempt.steps), findings.MAX_COMMAND),
        template="",
        advice=finding.remedy,
        proven=proven,
        portable=finding.general,
    )
