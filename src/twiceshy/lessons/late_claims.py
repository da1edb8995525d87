"""Claims drawn from the stored calls, for findings that left their transcript without one."""

import re
import sqlite3
from collections.abc import Iterator

from msgspec.structs import replace

from twiceshy.core import claims
from twiceshy.core.events import Dialect, Origin, Outcome, ShellCall
from twiceshy.core.language import Wording
from twiceshy.core.lessons import Finding, Fix, Kind
from twiceshy.detect import shell
from twiceshy.detect.catalogue import match as catalogue
from twiceshy.detect.catalogue.base import NAME
from twiceshy.detect.failures import changes, diagnosis, findings, follower, launchers
from twiceshy.detect.failures.changes import LaterCall, OpenFailure
from twiceshy.detect.failures.diagnosis import Failure, NoMistake
from twiceshy.detect.sighting import Sighting
from twiceshy.hook import signature
from twiceshy.hook.project import tidy
from twiceshy.lessons import forms
from twiceshy.store import calls, edits, projects

_MOST_SEARCHED = 200  # calls that name a missing program


def with_way_from_history(db: sqlite3.Connection, finding: Finding) -> Finding | None:
    """Given a missing program's finding: the same with a way that any call shows to start it."""
    steps = shell.steps(finding.command, finding.folder, finding.dialect)
    if not steps or not finding.claim:
        return None
    program, start = finding.claim.command, _start(db, finding)
    names = launchers.other_names(program.lower())
    for call in calls.successes(db, finding.project, names, _MOST_SEARCHED):
        later = forms.steps_of(call) if call.dialect == finding.dialect else []
        for step in later:
            if step.program not in names or forms.result_of(call, step) is not forms.Result.WORKED:
                continue
            if change := changes.launch_of(program, steps[0], later, step, start):
                failure = Failure(step=steps[0], line="", signature="")
                found = findings.with_change(
                    finding, failure, change, Fix(call_id=call.id, is_seen=True)
                )
                if found.fix and not found.fix.risks:
                    return found
    return None


def judged_again(db: sqlite3.Connection, old: Finding) -> Finding:
    """A finding stored before there were claims, put through today's detectors.

    Its output is gone, so its error is rebuilt from the signature. The calls after it show its fix.
    """
    blank = replace(old, certain=False, remedy=Wording()) if old.folder else old
    call = calls.named(db, old.host, old.call_id, old.at)
    steps = forms.steps_of(call) if call else shell.steps(old.command, old.folder, old.dialect)
    if not old.folder or not steps:
        return blank
    command = call.command if call else old.command
    failure = _failure(old, steps, command)
    # That release took any complaint behind a pipe for a failure, and kept no service's name.
    is_sure = call and call.outcome != Outcome.OK and old.kind is Kind.COMMAND_FAILURE
    if not (failure.error or is_sure or old.mistake == claims.SHELL_MOVED):
        return blank
    start = _start(db, old)
    seen = Sighting(
        host=old.host, session=old.session, call_id=old.call_id, at=old.at, project=old.project
    )
    new = findings.first_sight(seen, failure, old.dialect, start)
    new = findings.as_shell_moved(new) if old.mistake == claims.SHELL_MOVED else new
    trigger = new.trigger if old.trigger else None
    new = replace(new, part=old.part, symptom=old.symptom, cause=old.cause, trigger=trigger)
    new = replace(new, threats=old.threats, fix=old.fix)
    opened = OpenFailure(
        failure=failure, finding=new, start=start, escalated=bool(call and call.escalated)
    )
    return next(_fixes(db, call, opened), new) if call else new


def _failure(old: Finding, steps: list[shell.Step], command: str) -> Failure:
    known = catalogue.error_class_named(old.mistake.partition(" ")[0])
    needle = old.trigger.needle if old.trigger else ""
    line = old.symptom.replace("...", signature.GAP)
    if old.mistake == "python_outside_environment":
        known, needle = catalogue.error_class_named(claims.MISSING_MODULE), ""
    match = None
    if known and catalogue.fits(known, command):
        quoted = re.search(r"'([\w.]+)'", line)
        name = needle or (quoted[1] if quoted else "")
        has_name = any(NAME in phrase for phrase in known.phrases)
        is_named = has_name and name.lower() in line.lower()
        match = catalogue.Match(known, name if is_named else "", signature.fold(line))
    return diagnosis.described(line, line, steps, match)


def _fixes(db: sqlite3.Connection, failed: calls.Call, opened: OpenFailure) -> Iterator[Finding]:
    finding, waiting = opened.finding, follower.OpenFailures([opened])
    origin, since = Origin(finding.host, finding.session, opened.start), finding.at
    for call in calls.following(db, failed, follower.LONGEST_WAIT, follower.LOOK_AHEAD):
        if edits.any_between(db, finding.session, since, call.at):
            waiting.note_edit()
        dialect, outcome = Dialect(call.dialect), Outcome(call.outcome)
        later = LaterCall(
            call.id, forms.steps_of(call), call.command, dialect, bool(call.escalated)
        )
        is_whole = all(
            forms.result_of(call, step) is not forms.Result.UNKNOWN for step in later.steps
        )
        result = None if call.verdict is None and is_whole else NoMistake(Wording())
        event = ShellCall(
            origin=origin, id=call.id, at=call.at, command="", cwd="", outcome=outcome
        )
        yield from (fixed for _, fixed in follower.follow(waiting, later, event, result))


def _start(db: sqlite3.Connection, finding: Finding) -> str:
    """The root of the checkout that the failure was in."""
    roots = map(tidy, projects.roots(db, [finding.project]))
    folder = finding.folder
    return next((root for root in roots if f"{folder}/".startswith(f"{root}/")), folder)
