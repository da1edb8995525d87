"""Following the calls of tools other than the shell: each failure waits a while for its fix."""

import re

from msgspec import Struct
from msgspec.structs import replace

from twiceshy.core.events import Outcome, ShellCall, ToolCall
from twiceshy.core.language import Wording
from twiceshy.core.lessons import Finding, Fix, Kind, Trigger
from twiceshy.detect import error_line, screening, shell
from twiceshy.detect.catalogue.match import noise_in
from twiceshy.detect.detectors import Detectors
from twiceshy.detect.observation import Observation
from twiceshy.detect.screening import Screen
from twiceshy.detect.sighting import seen_in
from twiceshy.hook import signature, wire
from twiceshy.hook.moment import TOOL
from twiceshy.hosts.tools import is_remote
from twiceshy.learning import diagnosis
from twiceshy.learning.signals import api_errors, notices, outdated, services, tool_changes
from twiceshy.learning.signals.notices import Notice
from twiceshy.learning.signals.services import Fault

LOOK_AHEAD = 4  # calls
LONGEST_WAIT = 1800  # seconds
MAX_WAITING = 8
MAX_ERROR = 600
_HIDDEN = "<REDACTED>"
_GUESS = re.compile(
    r"(?:file|path|directory)(?: \S{1,200})? (?:does not exist|not found)|no such file|enoent"
    r"|eisdir|unable to locate|string to replace not found|found with id"
)
# The first says only that the next line is the error. Code that a tool runs has its own bugs.
_PREAMBLE = re.compile(r"InputValidationError: \S{1,200} failed due to the following issues?:\n")
_BUG = re.compile(r"\b(?:syntax|reference)error\b")


class Failure(Struct, kw_only=True):
    finding: Finding  # as a plain failure, whichever detector it belongs to
    tool: str
    arguments: dict[str, str]
    error: str  # folded
    batch: str
    fault: Fault | None = None
    notice: Notice | None = None
    age: int = 0


def observe(
    waiting: list[Failure], raw: ToolCall, project: str, screen: Screen, detectors: Detectors
) -> Observation | None:
    failed = raw.outcome in (Outcome.FAILED, Outcome.BLOCKED)
    if raw.tool in wire.EDITING_TOOLS or not (failed or (waiting and raw.outcome is Outcome.OK)):
        return None
    call, seen = _screened(raw, screen), Observation()
    for failure in _reacting(waiting, call):
        if not failed and (finding := _fixed(failure, call)):
            waiting.remove(failure)
            seen.findings += _told(failure, finding, detectors)
    if failed and (new := _first_sight(call, project, detectors)):
        new.finding = screening.checked_output(new.finding, raw.output)
        waiting[:] = [*waiting[1 - MAX_WAITING :], new]
        is_news = new.fault or new.notice or detectors.own_match(Kind.COMMAND_FAILURE, call.output)
        (seen.findings if is_news else seen.repeats).extend(_told(new, new.finding, detectors))
    return seen


def after_command(
    waiting: list[Failure], raw: ShellCall, screen: Screen, detectors: Detectors
) -> list[Finding]:
    """Given a command that worked: did it fetch what a tool could not?"""
    found = []
    for failure in _reacting(waiting, raw):
        fault = failure.fault
        if not fault or not any(resource in raw.command for resource in fault.resources):
            continue
        if services.is_refusal(raw.output):
            continue  # a client can print a refusal and exit 0
        steps = shell.steps(screen.text(raw.command), "", raw.dialect)
        as_command = f"curl {failure.arguments.get('url', '')}"
        if fix := api_errors.other_route(fault, _title(failure.tool), as_command, raw.id, steps):
            waiting.remove(failure)
            found += _told(failure, replace(failure.finding, fix=fix), detectors)
    return found


def _reacting(waiting: list[Failure], call: ShellCall | ToolCall) -> list[Failure]:
    """The failures that this call may be a reaction to. Those too long ago are forgotten."""
    earlier = [one for one in waiting if not call.batch or one.batch != call.batch]
    for one in earlier:
        one.age += 1
        if one.age > LOOK_AHEAD or call.at - one.finding.at > LONGEST_WAIT:
            waiting.remove(one)
    return [one for one in earlier if one in waiting]


def _screened(call: ToolCall, screen: Screen) -> ToolCall:
    """A value is redacted beside its key, which may be all that shows it to be a secret."""
    arguments, output = {}, call.output
    for key, value in call.arguments.items():
        label = f'"{screen.text(key)}": "'
        both = screen.text(f'"{key}": "{value}"')
        kept = both[len(label) :].removesuffix('"') if both.startswith(label) else _HIDDEN
        arguments[label[1:-4]] = kept if kept != value else screen.text(value)
        if kept != value and len(value) > 3:
            output = output.replace(value, kept)
    return replace(call, arguments=arguments, output=screen.text(output))


def _first_sight(call: ToolCall, project: str, detectors: Detectors) -> Failure | None:
    output = _PREAMBLE.sub("", signature.plain(call.output))
    error = signature.fold(output)[:MAX_ERROR]
    kinds = (Kind.API_ERROR, Kind.KNOWLEDGE_OUTDATED, Kind.COMMAND_FAILURE)
    own = {kind: line for kind in kinds if (line := detectors.own_match(kind, output))}
    noise = noise_in(output)
    is_bug = (noise and noise.name in diagnosis.UNFINISHED_WORK) or _BUG.search(error)
    if not own and (is_bug or _GUESS.search(error)):
        return None
    faulty, what = next(services.faults_in(output[:MAX_ERROR]), ("", services.OTHER))
    first = output.strip().partition("\n")[0]
    line = next(iter(own.values()), "") or faulty or error_line.telling_line(output) or first
    url = call.arguments.get("url", "")
    host = services.host_in(url)
    if not (masked := error_line.masked(line)) or (host and faulty and services.is_local(host)):
        return None
    title, quoted = _title(call.tool), error_line.quotation(masked)
    service = (host if faulty else "") or _server(call.tool) or host
    if not service and (Kind.API_ERROR in own or (faulty and is_remote(call.tool))):
        service = call.tool
    typed = {title, *call.arguments, *call.arguments.values()}
    said = notices.notices_in(output[:MAX_ERROR], typed)
    notice = next((n for at, n in said if outdated.explains(at, n, signature.fold(line))), None)
    finding = Finding(
        kind=Kind.COMMAND_FAILURE,
        **seen_in(call, project),
        mistake=f"{call.tool}: {signature.fold(masked)}",
        command=call.tool,
        symptom=quoted,
        cause=Wording(
            f'The `{title}` tool fails with "{quoted}"',
            f"`{title}` 工具报错“{quoted.replace('“', '‘').replace('”', '’')}”",
        ),
        tags=(title,),
        trigger=Trigger(
            (signature.fold(masked),), TOOL + call.tool, needle=host if service == host else ""
        ),
        only_this_host=not call.tool.startswith("mcp__"),
    )
    return Failure(
        finding=finding,
        tool=call.tool,
        arguments=call.arguments,
        error=error,
        batch=call.batch,
        fault=Fault(service, what, services.resources_in(url)) if service else None,
        notice=notice or (Notice(notices.DEPRECATED) if Kind.KNOWLEDGE_OUTDATED in own else None),
    )


def _fixed(failure: Failure, call: ToolCall) -> Finding | None:
    finding, fault = failure.finding, failure.fault
    if call.tool == failure.tool:
        if fault and not tool_changes.differing(failure.arguments, call.arguments):
            return replace(finding, fix=api_errors.retry(fault, call.id, call.at - finding.at))
        # The agent has the schemas of the host's own tools, so leaving something out is a slip.
        judged = tool_changes.judge(
            failure.arguments, call.arguments, failure.error, call.id, may_add=fault is not None
        )
        if judged and (judged[0].proven or fault):
            return _about(finding, *judged)
    url = call.arguments.get("url", "")
    if fault and any(resource in url for resource in fault.resources):
        client, host = _title(call.tool), services.host_in(url)
        fix = api_errors.route(fault, _title(failure.tool), call.id, client, host)
        return replace(finding, fix=fix) if fix else None
    return None


def _about(finding: Finding, fix: Fix, name: str) -> Finding:
    """The same error about another name is another mistake, with another fix."""
    name, trigger = name.lower(), finding.trigger
    if name in finding.mistake:
        return replace(finding, fix=fix)
    trigger = replace(trigger, needle=trigger.needle or name) if trigger else None
    return replace(finding, fix=fix, mistake=f"{finding.mistake} {name}", trigger=trigger)


def _told(failure: Failure, finding: Finding, detectors: Detectors) -> list[Finding]:
    if failure.notice:
        finding = outdated.labelled(finding, failure.notice, _source(failure.tool))
    elif failure.fault:
        labelled = api_errors.labelled(finding, failure.fault, _title(failure.tool))
        finding = replace(labelled, only_this_host=finding.only_this_host)
    return [finding] if detectors.allow(finding.kind, f"{failure.tool}\n{failure.error}") else []


def _title(tool: str) -> str:
    return tool.split("__", 2)[-1]


def _source(tool: str) -> str:
    return tool.split("__")[1] if tool.startswith("mcp__") else tool


def _server(tool: str) -> str:
    return f"{_source(tool)} (MCP)" if tool.startswith("mcp__") else ""
