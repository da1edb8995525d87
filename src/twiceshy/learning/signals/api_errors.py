"""Errors of remote services, counted by service, with what recovered from them."""

from collections.abc import Sequence

from msgspec.structs import replace

from twiceshy.core.language import Wording
from twiceshy.core.lessons import Finding, Fix, Kind
from twiceshy.core.text import shorten
from twiceshy.detect import programs
from twiceshy.detect.shell import Step
from twiceshy.learning import findings
from twiceshy.learning.signals import services
from twiceshy.learning.signals.services import Fault
from twiceshy.safety import safeguards

LEAST_WAIT = 30  # seconds
_GIT_TRANSFERS = frozenset({"clone", "fetch", "ls-remote", "pull", "push"})
_CAUSES = {
    services.TIMEOUT: Wording("`{0}` timed out waiting for {1}", "`{0}` 等待 {1} 时超时"),
    services.DNS: Wording("`{0}` could not resolve the name of {1}", "`{0}` 无法解析 {1} 的域名"),
    services.CONNECTION: Wording("`{0}` had no connection to {1}", "`{0}` 连不上 {1}"),
    services.RATE_LIMIT: Wording("`{0}` ran into the rate limit of {1}", "`{0}` 被 {1} 限流"),
}
_STATUS = Wording("`{0}` got HTTP {2} from {1}", "`{0}` 从 {1} 收到 HTTP {2}")
_REFUSAL = Wording('{1} answers `{0}` with "{3}"', "{1} 对 `{0}` 返回“{3}”")


def fault_of(
    line: str, what: str, steps: Sequence[Step], blamed: Step
) -> tuple[Step, Fault] | None:
    """The step that met this fault, unless the other end was local or cannot be named."""
    named = services.host_in(line)
    clients = [step for step in steps if _is_client(step)]
    asking = (step for step in clients if named and named in step.text.lower())
    step = next(asking, None) or (clients[0] if clients and blamed not in clients else blamed)
    # An address among another program's arguments may be only data.
    is_sent = step in clients or step.program in ("pip", "pip3", "npm", "uv")
    known = services.service_of(step.program)
    host = named or (services.host_in(step.text) if is_sent and not known else "")
    if host and services.is_local(host):
        return None
    service = host or known
    return (step, Fault(service, what, services.resources_in(step.text))) if service else None


def _is_client(step: Step) -> bool:
    if step.program == "git":
        return not _GIT_TRANSFERS.isdisjoint(programs.subcommands(step))
    return services.is_client(step.program)


def labelled(finding: Finding, fault: Fault, caller: str) -> Finding:
    """A passing fault is one lesson per service; a refusal is one per thing refused."""
    cause = _CAUSES.get(fault.what) or (_STATUS if fault.may_pass else _REFUSAL)
    quoted = finding.symptom.replace("“", "‘").replace("”", "’")
    which = fault.what if fault.may_pass else finding.mistake
    return replace(
        finding,
        kind=Kind.API_ERROR,
        mistake=f"{fault.service} {which}",
        cause=cause.map(lambda text: text.format(caller, fault.service, fault.what, quoted)),
        remedy=Wording(),
        general=False,
        only_this_host=False,
        tags=tuple(dict.fromkeys([fault.service, *finding.tags[:1]])),
    )


def retry(fault: Fault, call_id: str, waited: float) -> Fix:
    """The very same call worked. Only a rate limit is sure to yield to waiting."""
    if waited < LEAST_WAIT:
        advice = Wording("A plain retry worked.", "直接重试就成功了。")
        return Fix(call_id=call_id, template="retry", advice=advice, anecdotal=True)
    return Fix(
        call_id=call_id,
        template="wait, then retry",
        advice=Wording(
            f"It worked again after a wait of {round(waited)} s.",
            f"等待 {round(waited)} 秒后重试成功。",
        ),
        anecdotal=fault.what != services.RATE_LIMIT,
    )


def slept(steps: Sequence[Step]) -> float:
    """The seconds that these steps asked to wait."""
    total = 0.0
    for step in steps:
        word = step.words[-1] if step.program in ("sleep", "start-sleep") else ""
        number = word.rstrip("sm")
        if number.isdecimal() and len(number) < 6:
            total += int(number) * (60 if word.endswith("m") else 1)
    return total


def other_route(
    fault: Fault, caller: str, failed: str, call_id: str, steps: Sequence[Step]
) -> Fix | None:
    """What the `failed` command was after came by another client, or from another host."""
    for step in steps:
        if _is_client(step) and any(resource in step.text for resource in fault.resources):
            fix = route(fault, caller, call_id, programs.title(step), services.host_in(step.text))
            if fix:
                command = shorten(step.text, findings.MAX_COMMAND)
                risks = safeguards.risks(step.text, failed) or fix.risks
                return replace(fix, command=command, risks=risks)
    return None


def route(fault: Fault, caller: str, call_id: str, client: str, host: str) -> Fix | None:
    if host and services.is_local(host):
        return None
    if host and host != fault.service:
        advice = Wording(f"`{client}` got it from {host}.", f"用 `{client}` 从 {host} 取到了。")
        risks = safeguards.risks(f"curl https://{host}", f"curl https://{fault.service}")
        return Fix(call_id=call_id, template=f"{client} {host}", advice=advice, risks=risks)
    if client == caller:
        return None
    advice = Wording(f"`{client}` worked instead.", f"改用 `{client}` 就成功了。")
    return Fix(call_id=call_id, template=f"{client} ...", advice=advice)
