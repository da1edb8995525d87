"""Judging a command that worked: is it the fix for a failure that came before, and what changed?"""

from msgspec.structs import replace

from twiceshy.core.lessons import Finding, Fix
from twiceshy.core.text import shorten
from twiceshy.learning import changes, directories, findings, programs
from twiceshy.learning.attempts import Attempt, Waiting
from twiceshy.learning.catalogue.base import About
from twiceshy.learning.catalogue.match import error_class_named
from twiceshy.learning.changes import Change
from twiceshy.learning.difference import Difference, closest
from twiceshy.learning.first_steps import first_step
from twiceshy.learning.shell import Step
from twiceshy.safety import safeguards

REWRITE_TRIES = 3  # a command written anew must come this soon to count as the same task
REWRITE_OVERLAP = 0.5
_ASK = "Ask for approval to run it outside the sandbox."


def judge(waiting: Waiting, attempt: Attempt) -> Finding | None:
    """The finding with its fix, if this is one. Sets `settled` when there is no more to wait for."""
    if directories.shows_shell_moved(waiting, attempt):
        waiting.settled = True
        moved = findings.as_shell_moved(waiting.finding)
        return replace(moved, fix=_usual_remedy(moved, attempt, proven=True))
    difference = closest(waiting.trouble, attempt.steps)
    if difference is None:
        return _rewritten(waiting, attempt)
    place = next(
        n
        for n, s in enumerate(attempt.steps)
        if s.words[-1] == difference.after.words[-1] and difference.after.words[0] in s.words
    )
    earlier = attempt.steps[:place]
    waiting.edited |= any(map(programs.edits, earlier))
    ran = waiting.between + [(attempt.id, step) for step in earlier if does_work(step)]
    fix = _retried(waiting, attempt, difference, ran)
    waiting.settled = fix.proven if fix else difference.same_arguments
    if fix and (fix.proven or not waiting.finding.fix):
        return replace(waiting.finding, fix=fix)
    return None if waiting.settled and not waiting.finding.certain else _rewritten(waiting, attempt)


def does_work(step: Step) -> bool:
    return not (step.is_filter or programs.only_looks(step) or programs.edits(step))


def _retried(
    waiting: Waiting, attempt: Attempt, difference: Difference, ran: list[tuple[str, Step]]
) -> Fix | None:
    trouble, finding = waiting.trouble, waiting.finding
    if trouble.noise == "state":
        return None
    if attempt.escalated and not waiting.attempt.escalated:
        known = finding.only_this_host
        if known or (difference.same_arguments and not waiting.edited and not ran):
            advice = (
                _ASK
                if trouble.noise
                else _ASK.replace(" it ", f" `{programs.title(trouble.step)}` ")
            )
            change = Change(
                "ask to leave the sandbox", finding.remedy if known else advice, portable=known
            )
            return _fix(attempt.id, change, difference.after, trouble.step)
    change = changes.explain(trouble, difference)
    blamed = change is not None and _is_blamed(waiting, difference)
    if not blamed:
        change = directories.other_folder(waiting, difference) or change
        first = first_step(waiting, ran) if difference.same_task or trouble.error_class else None
        of_place = change and change.template.startswith("cd ") and trouble.error_class
        if first and not of_place and (first[2].proven or not change):
            return _fix(first[0], first[2], first[1], trouble.step)
    if change is None or (
        waiting.edited and not blamed and (trouble.noise or not trouble.error_class)
    ):
        return None
    if trouble.noise == "flake" or (programs.is_probe(trouble.step) and not trouble.error_class):
        change = Change(change.template, change.advice, proven=False)
    return _fix(attempt.id, change, difference.after, trouble.step)


def _is_blamed(waiting: Waiting, difference: Difference) -> bool:
    """Does the error itself point at what changed? Then nothing else that happened matters."""
    trouble = waiting.trouble
    old, new = difference.heads
    if old != new and (trouble.name in old or new[0] in trouble.line.split()):
        return True
    added = [word.partition("=")[0] for word in difference.added] + list(difference.variables)
    if any(word in trouble.asked_for for word in added):
        return True
    return any(word in trouble.mentioned and "/" not in word for word in difference.dropped)


def _rewritten(waiting: Waiting, attempt: Attempt) -> Finding | None:
    """The same task, done another way. Only a known cause gives that a meaning."""
    trouble, finding = waiting.trouble, waiting.finding
    if finding.fix or waiting.tries > REWRITE_TRIES or programs.is_probe(trouble.step):
        return None
    shared = waiting.attempt.marks & attempt.marks
    least = min(len(waiting.attempt.marks), len(attempt.marks))
    if not shared or len(shared) < REWRITE_OVERLAP * least:
        return None
    if all(map(programs.only_looks, attempt.steps)) and not programs.only_looks(trouble.step):
        return None
    known = error_class_named(trouble.error_class)
    if not known or not finding.remedy or known.about is About.SANDBOX:
        return None
    if trouble.noise and not known.certain:
        return None
    proven = known.certain or known.about is not About.PROJECT
    return replace(finding, fix=_usual_remedy(finding, attempt, proven=proven))


def _usual_remedy(finding: Finding, attempt: Attempt, *, proven: bool) -> Fix:
    return Fix(
        call_id=attempt.id,
        command=shorten("; ".join(step.text for step in attempt.steps), findings.MAX_COMMAND),
        template="",
        advice=finding.remedy,
        proven=proven,
        portable=finding.general,
    )


def _fix(call_id: str, change: Change, worked: Step, failed: Step) -> Fix:
    return Fix(
        call_id=call_id,
        command=shorten(worked.text, findings.MAX_COMMAND),
        template=change.template,
        advice=change.advice,
        proven=change.proven,
        portable=change.portable,
        cures_many=change.cures_many,
        # The whole step is judged: a bypass that came along may be what really made it work.
        risks=safeguards.risks(worked.text, failed.text),
    )
