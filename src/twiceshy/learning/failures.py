"""Following one conversation's commands: each failure waits a while for its fix."""

from msgspec import Struct
from msgspec.structs import replace

from twiceshy.core.events import Outcome, ShellCall
from twiceshy.core.language import Wording
from twiceshy.core.lessons import Finding
from twiceshy.detect import programs, screening, shell
from twiceshy.detect.catalogue.match import noise_named
from twiceshy.detect.detectors import Detectors
from twiceshy.detect.observation import Observation
from twiceshy.detect.screening import Screen
from twiceshy.hook import complaints
from twiceshy.hook.project import tidy
from twiceshy.hosts import HOSTS
from twiceshy.learning import diagnosis, directories, findings, fixes
from twiceshy.learning.attempts import Attempt, Waiting
from twiceshy.learning.diagnosis import Harmless, Trouble
from twiceshy.learning.signals import commands

LOOK_AHEAD = 12  # commands
LONGEST_WAIT = 6 * 3600  # seconds; after such a pause, too much else may have changed
MAX_BETWEEN = 24
MAX_STORED_COMMAND = 1_000
_UNWANTED = Wording("its detector is off, or you suppress it", "对应的检测器已关闭，或被你屏蔽了")


class Thread(Struct):
    """What is remembered of one agent's commands, from one pass to the next."""

    waiting: list[Waiting] = []
    wandered: bool = False


def note_edit(thread: Thread) -> None:
    for waiting in thread.waiting:
        waiting.edited = True
    thread.waiting = [waiting for waiting in thread.waiting if _has_hope(waiting)]


def observe(
    thread: Thread, raw: ShellCall, project: str, screen: Screen, detectors: Detectors
) -> Observation:
    suspect = diagnosis.may_have_failed(raw)
    notable = suspect or commands.may_tell(raw, detectors)
    call = screen.call(raw, with_output=notable)
    seen = Observation(
        command=shell.without_contents(call.command)[:MAX_STORED_COMMAND], folder=call.cwd
    )
    host = HOSTS.get(call.origin.host)
    keeps_directory = host is not None and host.shell_keeps_directory
    thread.wandered |= keeps_directory and raw.cwd != raw.origin.folder
    if call.outcome is Outcome.INTERRUPTED:
        seen.verdict = Wording("it was interrupted or ran out of time", "命令被中断或已超时")
    if not notable and not thread.waiting:
        return seen
    attempt = Attempt.of(call)
    result = diagnosis.diagnose(call, attempt.steps) if suspect else None
    result, signs = commands.examine(call, attempt.steps, result, detectors)
    for waiting in thread.waiting:
        if finding := _follow(waiting, attempt, raw, None if signs.only_warned else result):
            waiting.finding = finding
            seen.findings += _wanted(waiting, commands.labelled(waiting, finding), detectors)
    thread.waiting = [waiting for waiting in thread.waiting if _has_hope(waiting)]
    if isinstance(result, Harmless):
        seen.verdict = result.reason
    elif result:
        start = tidy(screen.folder(raw.origin.folder))
        waiting = Waiting(
            attempt=attempt.for_keeping(),
            trouble=result,
            finding=findings.first_sight(call, project, result),
            signs=signs,
            start=start,
            below=complaints.below(call.cwd, start) if keeps_directory else "",
            wandered=thread.wandered,
        )
        if directories.plainly_moved(waiting):
            waiting.finding = findings.as_shell_moved(waiting.finding)
        waiting.finding = screening.checked(waiting.finding, raw)
        if _has_hope(waiting):
            thread.waiting.append(waiting)
        if not result.doubtful:
            _report(waiting, seen, detectors)
    return seen


def _report(waiting: Waiting, seen: Observation, detectors: Detectors) -> None:
    signs, trouble = waiting.signs, waiting.trouble
    wanted = _wanted(waiting, commands.labelled(waiting, waiting.finding), detectors)
    verdict = Wording() if signs.fault else _why_not_yet(waiting)
    if not verdict:
        seen.findings += wanted
    elif not trouble.is_probe:
        seen.repeats += wanted
    if signs.fault and trouble.error_class == commands.NO_NETWORK:
        # Where the sandbox is already known to cut off the network, that is the likelier cause.
        seen.repeats += _wanted(waiting, waiting.finding, detectors)
    if not signs.only_warned:
        seen.verdict = verdict if verdict or wanted else _UNWANTED


def _wanted(waiting: Waiting, finding: Finding, detectors: Detectors) -> list[Finding]:
    text = f"{waiting.trouble.step.text}\n{waiting.trouble.line}"
    return [finding] if detectors.allow(finding.kind, text) else []


def _has_hope(waiting: Waiting) -> bool:
    """Could a later command still be taken for its fix? If not, later ones need not be parsed."""
    trouble = waiting.trouble
    if waiting.settled or trouble.noise == "state":
        return False
    if trouble.noise and not trouble.error_class:
        return not waiting.edited
    is_guess = trouble.error_class == "missing_path" and programs.reads_files(trouble.step)
    return waiting.wandered or not is_guess


def _why_not_yet(waiting: Waiting) -> Wording:
    """Why this failure is not worth recording unless a fix turns up."""
    trouble = waiting.trouble
    if waiting.finding.certain:
        return Wording()
    if trouble.noise:
        return noise_named(trouble.noise).reason
    if trouble.is_probe:
        return Wording("it only asked whether something is there", "命令只是在查看某样东西是否存在")
    if trouble.error_class == "missing_path":
        return Wording(
            "a guessed path was wrong, which is not likely to happen again",
            "只是猜错了路径，不太可能再犯",
        )
    return Wording()


def _follow(
    waiting: Waiting, attempt: Attempt, raw: ShellCall, result: Trouble | Harmless | None
) -> Finding | None:
    if attempt.batch and attempt.batch == waiting.attempt.batch:
        return None  # sent together with the failure, so no reaction to it
    waiting.age += 1
    if waiting.age > LOOK_AHEAD or attempt.at - waiting.attempt.at > LONGEST_WAIT:
        waiting.settled = True
        return None
    if raw.outcome not in (Outcome.OK, Outcome.FAILED):
        return None
    working = [step for step in attempt.steps if fixes.does_work(step)]
    waiting.tries += bool(working)
    finding = None
    if isinstance(result, Trouble) and result.doubtful and not _is_same(waiting.trouble, result):
        result = None
    if result is None or _only_ran_red(waiting.trouble, result, attempt):
        finding = _judge(waiting, attempt, raw.output)
    elif waiting.signs.only_warned:
        return None
    elif isinstance(result, Trouble) and not _is_same(waiting.trouble, result):
        finding = fixes.judge_progress(waiting, attempt, result)
    elif isinstance(result, Trouble):
        waiting.between = []  # it failed just the same after those
    if result is None:
        waiting.between = [*waiting.between, *((attempt.id, s) for s in working)][-MAX_BETWEEN:]
    waiting.edited |= any(map(programs.edits, attempt.steps))
    is_shown = finding and finding.fix and finding.fix.proven
    return finding if is_shown or not waiting.trouble.doubtful else None


def _judge(waiting: Waiting, attempt: Attempt, raw_output: str) -> Finding | None:
    if commands.is_refused_again(waiting, raw_output):
        return None
    finding = None if waiting.signs.only_warned else fixes.judge(waiting, attempt)
    is_explained = waiting.solved or (finding and (not finding.fix or finding.fix.proven))
    if is_explained or not (fix := commands.recovery(waiting, attempt)):
        return finding
    waiting.settled |= fix.proven
    return replace(waiting.finding, fix=fix)


def _only_ran_red(trouble: Trouble, result: Trouble | Harmless, attempt: Attempt) -> bool:
    """A command that could not even start is fixed once it runs: to red tests, or to no match."""
    if result.noise == diagnosis.SILENT:
        return not any(map(fixes.does_work, attempt.steps))
    if trouble.noise or result.noise not in diagnosis.UNFINISHED_WORK:
        return False
    return isinstance(result, Harmless) or not (result.error_class or _is_same(trouble, result))


def _is_same(one: Trouble, other: Trouble) -> bool:
    if one.error_class or other.error_class:
        return (one.error_class, one.name) == (other.error_class, other.name)
    return one.signature == other.signature
