"""Judging a later command: is it the fix for a failure that came before, and what changed?"""

from dataclasses import replace as changed

from msgspec.structs import replace

from twiceshy.core.lessons import Finding, Fix
from twiceshy.core.text import shorten
from twiceshy.learning import changes, directories, findings, programs, rewrites
from twiceshy.learning.attempts import Attempt, Waiting
from twiceshy.learning.catalogue.base import About
from twiceshy.learning.catalogue.match import error_class_named
from twiceshy.learning.changes import Change
from twiceshy.learning.diagnosis import Trouble
from twiceshy.learning.difference import Difference, closest
from twiceshy.learning.first_steps import first_step
from twiceshy.learning.shell import Step
from twiceshy.safety import safeguards

_ASK = "Ask for approval to run it outside the sandbox."


def judge(waiting: Waiting, attempt: Attempt) -> Finding | None:
    """Given a command that worked, the finding with its fix, if it is one."""
    if directories.shows_shell_moved(waiting, attempt):
        waiting.settled = True
        moved = findings.as_shell_moved(waiting.finding)
        return replace(moved, fix=rewrites.usual_remedy(moved, attempt, proven=True))
    difference = closest(waiting.trouble, attempt.steps)
    fix = _retried(waiting, attempt, difference) if difference else None
    if fix and waiting.progress and difference and _is_kept(waiting.progress, difference.after):
        fix = waiting.progress  # the rest of what changed was for the next error
    if fix and fix.proven:
        waiting.settled = True
        return replace(waiting.finding, fix=fix)
    # It worked just as it was, so an edit or luck made the difference.
    waiting.settled = bool(difference and difference.same_arguments)
    if not waiting.settled or waiting.finding.certain:
        fix = rewrites.rewritten(waiting, attempt) or fix
    before = waiting.finding.fix
    is_news = fix and (before is None or fix.proven > before.proven)
    return replace(waiting.finding, fix=fix) if is_news else None


def judge_progress(waiting: Waiting, attempt: Attempt, then: Trouble) -> Finding | None:
    """Given a command that failed in another way, the fix if that shows this error to be gone."""
    difference = closest(waiting.trouble, [then.step])
    if waiting.progress or difference is None or then.error_class == "missing_program":
        return None
    fix = waiting.progress = _retried(waiting, attempt, difference)
    # A program that was not found, and now speaks, is found. A new option may be wrong too.
    is_wrapped = difference.heads[0] != difference.heads[1]
    if fix and fix.proven and is_wrapped and _is_blamed(waiting.trouble, difference):
        return replace(waiting.finding, fix=fix)
    return None


def does_work(step: Step) -> bool:
    return not (step.is_filter or programs.only_looks(step) or programs.edits(step))


def _is_kept(progress: Fix, worked: Step) -> bool:
    words = [word for word in progress.template.split() if word != "..."]
    return progress.proven and all(word in worked.text.split() for word in words)


def _retried(waiting: Waiting, attempt: Attempt, difference: Difference) -> Fix | None:
    trouble = waiting.trouble
    if trouble.noise == "state":
        return None
    earlier = attempt.steps[: attempt.steps.index(difference.original)]
    waiting.edited |= any(map(programs.edits, earlier))
    ran = waiting.between + [(attempt.id, step) for step in earlier if does_work(step)]
    if change := _escalation(waiting, attempt, difference, alone=not ran):
        return _fix(attempt.id, change, difference.after, trouble.step)
    change = changes.explain(trouble, difference)
    known = error_class_named(trouble.error_class)
    if known and known.about is About.SHELL and not changes.is_near(difference):
        change = None  # the shell tripped before any program saw its arguments
    if not (change and _is_blamed(trouble, difference)):
        place = directories.other_folder(waiting, difference)
        first = None if place and trouble.error_class else first_step(waiting, difference, ran)
        change = place or _unblamed(change, waiting, difference)
        if first and (first.change.proven or not change):
            return _fix(first.call_id, first.change, first.step, trouble.step)
    return _fix(attempt.id, change, difference.after, trouble.step) if change else None


def _escalation(
    waiting: Waiting, attempt: Attempt, difference: Difference, *, alone: bool
) -> Change | None:
    if waiting.attempt.escalated or not attempt.escalated:
        return None
    template = "ask to leave the sandbox"
    if waiting.trouble.error_class.startswith("sandbox_"):
        return Change(template, waiting.finding.remedy, portable=True)
    same = difference.same_arguments and not difference.variables
    return Change(template, _ASK) if same and alone and not waiting.edited else None


def _unblamed(change: Change | None, waiting: Waiting, difference: Difference) -> Change | None:
    """The error does not point at this change, so it counts only if nothing else explains more."""
    trouble = waiting.trouble
    if change is None or (waiting.edited and (trouble.noise or not trouble.error_class)):
        return None
    if waiting.finding.certain and not changes.is_near(difference):
        return None
    lucky = trouble.noise == "flake" or (
        programs.is_probe(trouble.step) and not trouble.error_class
    )
    return changed(change, proven=False) if lucky else change


def _is_blamed(trouble: Trouble, difference: Difference) -> bool:
    """Does the error itself point at what changed? Then nothing else that happened matters."""
    old, new = difference.heads
    if old != new and (
        trouble.name in old or new[0] in (*trouble.line.split(), *trouble.suggested)
    ):
        return True
    added = [word.partition("=")[0] for word in difference.added] + list(difference.variables)
    if any(word in trouble.asked_for for word in added):
        return True
    return any(word in trouble.mentioned and "/" not in word for word in difference.dropped)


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
