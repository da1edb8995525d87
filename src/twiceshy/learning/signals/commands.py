"""Which detector a command's failure belongs to. It is one finding, whatever its kind."""

from collections.abc import Sequence

from msgspec.structs import replace

from twiceshy.core.events import Outcome, ShellCall
from twiceshy.core.lessons import Finding, Fix, Kind
from twiceshy.detect import error_line, programs
from twiceshy.detect.detectors import Detectors
from twiceshy.detect.shell import Step
from twiceshy.hook import complaints, signature
from twiceshy.hosts import HOSTS
from twiceshy.learning import diagnosis, fixes
from twiceshy.learning.attempts import Attempt, Signs, Waiting
from twiceshy.learning.diagnosis import Harmless, Trouble
from twiceshy.learning.signals import api_errors, notices, outdated, services
from twiceshy.learning.signals.notices import Notice
from twiceshy.learning.signals.services import Fault

Result = Trouble | Harmless | None

NO_NETWORK = "sandbox_network"
MAX_ROUTE_TRIES = 3
_KINDS = (Kind.API_ERROR, Kind.KNOWLEDGE_OUTDATED, Kind.COMMAND_FAILURE)
_MOST_FAULTS = 5


def users_match(call: ShellCall, detectors: Detectors) -> tuple[Kind, str] | None:
    """The line that one of the user's own patterns takes for a failure."""
    if detectors.added and call.outcome in (Outcome.OK, Outcome.FAILED):
        output = signature.plain(call.output)
        for kind in _KINDS:
            if kind not in detectors.off and (line := detectors.own_match(kind, output)):
                return kind, line
    return None


def may_tell(call: ShellCall, detectors: Detectors) -> bool:
    """A quick test of a call that seems not to have failed."""
    if outdated.may_warn(call) or services.opens_with_refusal(call.output):
        return True
    return users_match(call, detectors) is not None


def examine(
    call: ShellCall, steps: list[Step], result: Result, detectors: Detectors
) -> tuple[Result, Signs]:
    """The diagnosis again, with what the other detectors see in the redacted call."""
    output = signature.plain(call.output)
    if not output or not steps:
        return result, Signs()
    if (own := users_match(call, detectors)) and not all(map(programs.reads_files, steps)):
        return _as_the_user_says(call, steps, *own)
    if result and result.noise not in ("", "flake", diagnosis.SILENT):
        return result, Signs()
    trouble = result if isinstance(result, Trouble) else None
    if trouble and (notice := outdated.notice_of(output, trouble.line, trouble.step)):
        return replace(trouble, doubtful=trouble.doubtful and not notice.old), Signs(notice=notice)
    if services.opens_with_refusal(output) and call.outcome is Outcome.OK:
        header = output.partition("\n")[0]
        if met := _service_error(replace(call, outcome=Outcome.FAILED), header, steps, None):
            return met
    if result and (met := _service_error(call, output, steps, trouble)):
        return met
    is_sound = call.outcome is Outcome.OK and (trouble is None or trouble.doubtful)
    if is_sound and (warning := outdated.warning_in(output, steps)):
        step, line, notice = warning
        return _trouble_at(line, step), Signs(notice=notice, only_warned=True)
    return result, Signs()


def _as_the_user_says(
    call: ShellCall, steps: list[Step], kind: Kind, line: str
) -> tuple[Trouble, Signs]:
    found = diagnosis.diagnose(replace(call, outcome=Outcome.FAILED, output=line), steps)
    trouble = found if isinstance(found, Trouble) else _trouble_at(line, _first_to_work(steps))
    trouble, step = replace(trouble, noise="", is_probe=False), trouble.step
    if kind is Kind.API_ERROR:
        what = next((what for _, what in services.faults_in(line)), services.OTHER)
        met = api_errors.fault_of(line, what, steps, step)
        return trouble, Signs(fault=met[1] if met else Fault(step.program, what))
    if kind is Kind.KNOWLEDGE_OUTDATED:
        notice = outdated.notice_of(line, trouble.line, step)
        return trouble, Signs(notice=notice or Notice(notices.DEPRECATED))
    return trouble, Signs()


def _service_error(
    call: ShellCall, output: str, steps: list[Step], trouble: Trouble | None
) -> tuple[Trouble, Signs] | None:
    if trouble and trouble.error_class not in ("", NO_NETWORK):
        return None
    host = HOSTS.get(call.origin.host)
    is_sandboxed = host is not None and host.is_offline_by_default and not call.escalated
    if trouble and trouble.error_class and is_sandboxed:
        return None
    blamed = trouble.step if trouble else _first_to_work(steps)
    names = [name for step in steps for name in step.programs]
    # Beside another error, a fault may be one that the program got over.
    is_vague = not trouble or trouble.noise or services.is_client(blamed.program)
    for _, (line, what) in zip(range(_MOST_FAULTS), services.faults_in(output), strict=False):
        folded = signature.fold(line)
        is_the_error = trouble is not None and trouble.line in folded
        if not (is_vague or is_the_error):
            continue
        if call.outcome is Outcome.OK and not complaints.is_own_complaint(
            folded, call.command, names
        ):
            continue
        if met := api_errors.fault_of(line, what, steps, blamed):
            step, fault = met
            if trouble and (trouble.error_class or (step is blamed and not trouble.noise)):
                return replace(trouble, step=step, doubtful=False), Signs(fault=fault)
            own = _trouble_at(line, step)
            return replace(own, noise="flake" if fault.may_pass else ""), Signs(fault=fault)
    return None


def _first_to_work(steps: Sequence[Step]) -> Step:
    working = (step for step in steps if fixes.does_work(step))
    return next(working, None) or next((step for step in steps if not step.is_move), steps[0])


def _trouble_at(line: str, step: Step) -> Trouble:
    return Trouble(
        step=step,
        line=signature.fold(line),
        signature=error_line.masked(line),
        asked_for=error_line.options_and_variables(line),
    )


def is_refused_again(waiting: Waiting, output: str) -> bool:
    """A client can print a service's refusal and exit 0."""
    return waiting.signs.fault is not None and services.is_refusal(output)


def recovery(waiting: Waiting, attempt: Attempt) -> Fix | None:
    """Given a command that worked, what the general rule for fixes does not look for."""
    step, fault, notice = waiting.trouble.step, waiting.signs.fault, waiting.signs.notice
    if notice:
        return outdated.replacement(notice, step, attempt.id, attempt.steps)
    if not fault or waiting.finding.fix:
        return None
    waiting.slept += api_errors.slept(attempt.steps)
    if any(one.text == step.text for one in attempt.steps):
        waiting.settled = True
        waited = max(waiting.slept, attempt.at - waiting.attempt.at)
        return api_errors.retry(fault, attempt.id, waited) if fault.may_pass else None
    if waiting.tries > MAX_ROUTE_TRIES or attempt.escalated:
        return None
    return api_errors.other_route(fault, programs.title(step), step.text, attempt.id, attempt.steps)


def labelled(waiting: Waiting, finding: Finding) -> Finding:
    step, fault, notice = waiting.trouble.step, waiting.signs.fault, waiting.signs.notice
    if notice:
        return outdated.labelled(finding, notice, step.program)
    # What looks like an outage is the sandbox's doing once leaving the sandbox has helped.
    was_sandbox = finding.remedy and finding.fix and finding.fix.advice == finding.remedy
    if fault and not was_sandbox:
        return api_errors.labelled(finding, fault, programs.title(step))
    return finding
