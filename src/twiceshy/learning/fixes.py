"""Judging a later command: is it the fix for a failure that came before, and what changed?"""

from dataclasses import replace as changed

from msgspec.structs import replace

from twiceshy.core.events import Dialect
from twiceshy.core.language import Wording
from twiceshy.core.lessons import Finding, Fix
from twiceshy.core.text import shorten
from twiceshy.detect import programs
from twiceshy.detect.catalogue.base import About
from twiceshy.detect.catalogue.match import error_class_named
from twiceshy.detect.shell import Step
from twiceshy.learning import (
    arguments,
    changes,
    directories,
    findings,
    first_steps,
    rewrites,
    surroundings,
    wrong_names,
)
from twiceshy.learning.attempts import Attempt, Waiting
from twiceshy.learning.changes import Change
from twiceshy.learning.diagnosis import Trouble
from twiceshy.learning.difference import Difference, closest
from twiceshy.safety import safeguards

# Each knows one kind of change. The first answer wins, so that a new wrapper is not mistaken for
# the option that came with it.
RULES = (
    surroundings.program,
    arguments.culprit,
    arguments.order,
    arguments.subcommand_added,
    arguments.sibling_script,
    surroundings.variable,
    arguments.quoting,
    arguments.options,
    surroundings.variable_dropped,
    arguments.file_type,
    arguments.value_form,
)
# What these say is absent may be the very thing that the agent is about to build.
_MAY_GET_BUILT = ("missing_script", "unknown_flag", "unknown_subcommand")
_SHELLS = {Dialect.POSIX: "Bash", Dialect.POWERSHELL: "PowerShell"}
_ASK = Wording("Ask for approval to run it outside the sandbox.", "申请在沙箱外运行它。")


def judge(waiting: Waiting, attempt: Attempt) -> Finding | None:
    """Given a command that worked, the finding with its fix, if it is one."""
    if _was_built(waiting, attempt):
        waiting.settled = True
        return replace(waiting.finding, fix=None, remedy=Wording())
    if waiting.solved:
        return None
    if directories.shows_shell_moved(waiting, attempt):
        waiting.settled = True
        moved = findings.as_shell_moved(waiting.finding)
        return replace(moved, fix=rewrites.usual_remedy(moved, attempt, proven=True))
    difference = closest(waiting.trouble, attempt.steps)
    fix = _retried(waiting, attempt, difference) if difference else None
    if fix and waiting.progress and difference and _is_kept(waiting.progress, difference.after):
        fix = waiting.progress  # the rest of what changed was for the next error
    if fix and fix.proven:
        waiting.solved = True
        waiting.settled = waiting.trouble.error_class not in _MAY_GET_BUILT or fix.cures_many
        return findings.with_fix(waiting.finding, waiting.trouble, fix)
    if renamed := _renamed(waiting, attempt):
        waiting.settled = True
        return renamed
    # It worked just as it was, so an edit or luck made the difference.
    waiting.settled = bool(difference and difference.same_arguments and not difference.requoted)
    if not waiting.settled or waiting.finding.certain or waiting.attempt.marks != attempt.marks:
        fix = _worked_around(waiting, attempt) or fix
    before = waiting.finding.fix
    is_news = fix and (before is None or _worth(fix) > _worth(before))
    return replace(waiting.finding, fix=fix) if is_news else None


def _was_built(waiting: Waiting, attempt: Attempt) -> bool:
    """After an edit, the program takes the very word that it refused."""
    trouble = waiting.trouble
    edited = waiting.edited or any(map(programs.edits, attempt.steps))
    if trouble.error_class not in _MAY_GET_BUILT or not edited:
        return False
    same = (step for step in attempt.steps if step.folder == trouble.step.folder)
    return any({*trouble.step.wrapper, *trouble.step.words} <= {*s.wrapper, *s.words} for s in same)


def _worth(fix: Fix) -> tuple[bool, bool]:
    return fix.proven, fix.proven and bool(fix.template)


def _renamed(waiting: Waiting, attempt: Attempt) -> Finding | None:
    if not (found := wrong_names.corrected(waiting, attempt)):
        return None
    name, change = found
    worked = next(step for step in attempt.steps if step.program == waiting.trouble.step.program)
    fix = _fix(waiting, attempt.id, change, worked)
    known = waiting.trouble.error_class not in ("", "missing_path")
    return replace(
        waiting.finding if known else findings.about_name(waiting.finding, name), fix=fix
    )


def _worked_around(waiting: Waiting, attempt: Attempt) -> Fix | None:
    if first := first_steps.as_told(waiting, attempt):
        return _fix(waiting, first.call_id, first.change, first.step)
    if other := rewrites.alternative(waiting, attempt):
        return _fix(waiting, attempt.id, other[1], other[0])
    return rewrites.rewritten(waiting, attempt)


def judge_progress(waiting: Waiting, attempt: Attempt, then: Trouble) -> Finding | None:
    """Given a command that failed in another way, the fix if that shows this error to be gone."""
    trouble = waiting.trouble
    difference = closest(trouble, [then.step])
    if waiting.progress or waiting.solved or difference is None or then.name in difference.heads[1]:
        return None
    fix = waiting.progress = _retried(waiting, attempt, difference)
    # A program that now speaks was found, and read its arguments. A new option may be wrong too.
    is_wrapped = difference.heads[0] != difference.heads[1] and _is_blamed(trouble, difference)
    is_told = bool(first_steps.as_told(waiting, attempt))
    if (
        fix
        and fix.proven
        and (is_wrapped or is_told or (_is_of_shell(trouble) and not _is_of_shell(then)))
    ):
        return findings.with_fix(waiting.finding, waiting.trouble, fix)
    return None


def does_work(step: Step) -> bool:
    return not (step.is_filter or programs.only_looks(step) or programs.edits(step))


def _is_kept(progress: Fix, worked: Step) -> bool:
    words = [word for word in progress.template.split() if word != "..."]
    return progress.proven and all(word in worked.text.split() for word in words)


def _retried(waiting: Waiting, attempt: Attempt, difference: Difference) -> Fix | None:
    trouble = waiting.trouble
    if trouble.error_class == "missing_module" and wrong_names.gone(waiting, attempt):
        return None  # it no longer asks for the module
    earlier = attempt.steps[: attempt.steps.index(difference.original)]
    waiting.edited |= any(map(programs.edits, earlier))
    ran = waiting.between + [(attempt.id, step) for step in earlier if does_work(step)]
    if not trouble.doubtful and (
        change := _other_setting(waiting, attempt, difference, alone=not ran)
    ):
        return _fix(waiting, attempt.id, change, difference.after)
    change = next(filter(None, (rule(trouble, difference) for rule in RULES)), None)
    if _is_of_shell(trouble) and not changes.is_near(difference):
        change = None  # the shell tripped before any program saw its arguments
    if change and change.only_removes and waiting.finding.certain:
        change = None  # the remedy says what to do instead
    if not (change and _is_blamed(trouble, difference)):
        if trouble.doubtful:  # it may not have failed at all, so only the plainest case will do
            change = change if difference.same_task and not ran and not waiting.edited else None
            return _fix(waiting, attempt.id, change, difference.after) if change else None
        place = directories.other_folder(waiting, difference)
        first = (
            None
            if place and trouble.error_class
            else first_steps.first_step(waiting, difference, ran)
        )
        change = place or _unblamed(change, waiting, difference)
        if first and (first.change.proven or not change):
            return _fix(waiting, first.call_id, first.change, first.step)
    return _fix(waiting, attempt.id, change, difference.after) if change else None


def _is_of_shell(trouble: Trouble) -> bool:
    known = error_class_named(trouble.error_class)
    return known is not None and known.about is About.SHELL


def _other_setting(
    waiting: Waiting, attempt: Attempt, difference: Difference, *, alone: bool
) -> Change | None:
    """The same command worked outside the sandbox, or in the other shell."""
    same = difference.same_arguments and not difference.variables and alone and not waiting.edited
    if attempt.escalated and not waiting.attempt.escalated:
        template = "ask to leave the sandbox"
        if waiting.trouble.error_class.startswith("sandbox_"):
            return Change(template, waiting.finding.remedy, portable=True)
        return Change(template, _ASK) if same else None
    same &= difference.before.folder == difference.after.folder and not waiting.trouble.error_class
    if same and attempt.dialect is not waiting.attempt.dialect:
        was, now = _SHELLS[waiting.attempt.dialect], _SHELLS[attempt.dialect]
        advice = Wording(f"Run it in {now}, not {was}.", f"在 {now} 里运行，不要用 {was}。")
        return Change(f"in {now}", advice, portable=True)
    return None


def _unblamed(change: Change | None, waiting: Waiting, difference: Difference) -> Change | None:
    """The error does not point at this change, so it counts only if nothing else explains more."""
    trouble = waiting.trouble
    if change is None or (waiting.edited and (trouble.noise or not trouble.error_class)):
        return None
    if waiting.finding.certain and not changes.is_near(difference):
        return None
    lucky = trouble.noise == "flake" or (trouble.is_probe and not trouble.error_class)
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
    if trouble.error_class == "missing_program" and "PATH" in added:
        return True
    return any(word in trouble.mentioned and "/" not in word for word in difference.dropped)


def _fix(waiting: Waiting, call_id: str, change: Change, worked: Step) -> Fix:
    root = f"{waiting.start}/"  # a path inside the project holds in its other checkouts too
    return Fix(
        call_id=call_id,
        command=shorten(worked.text, findings.MAX_COMMAND),
        template=change.template.replace(root, "./") if len(root) > 2 else change.template,
        advice=change.advice.replace(root, "./") if len(root) > 2 else change.advice,
        proven=change.proven,
        portable=change.portable,
        cures_many=change.cures_many,
        # The whole step is judged: a bypass that came along may be what really made it work.
        risks=safeguards.risks(worked.text, waiting.trouble.step.text),
    )
