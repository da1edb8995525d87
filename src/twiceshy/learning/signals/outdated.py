"""Things that the agent believes in, but that are deprecated, renamed or removed."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from twiceshy.core.events import Outcome, ShellCall
from twiceshy.core.language import Wording
from twiceshy.core.lessons import Finding, Fix, Kind
from twiceshy.core.text import shorten
from twiceshy.detect import programs
from twiceshy.detect.shell import Step
from twiceshy.learning import findings
from twiceshy.learning.signals import notices
from twiceshy.learning.signals.notices import Notice
from twiceshy.safety import safeguards

_MARKS = ("eprecated", "EPRECATED", "been renamed", "弃用", "废弃")
_MOST_MARKS = 20
# How a program opens a warning of its own, unlike a line of a file, a diff or a log.
_WARNING = re.compile(
    r"(?:\x1b\[[\d;]{0,12}m|[ ⚠!\[]){0,6}(?:[\w.-]{1,20}:? (?:\x1b\[[\d;]{0,12}m){0,3})?"
    r"(?i:warn|deprecat|警告)|(?:Flag|Command|Option|The|Note:) |['\"`]|--\w"
)
_SHOWING = frozenset("blame cat-file diff grep log logs show view".split())
_FATES = {
    notices.DEPRECATED: Wording("`{1}` says that `{0}` is deprecated", "`{1}` 称 `{0}` 已弃用"),
    notices.RENAMED: Wording("`{1}` says that `{0}` was renamed", "`{1}` 称 `{0}` 已改名"),
    notices.REMOVED: Wording("`{1}` says that `{0}` was removed", "`{1}` 称 `{0}` 已移除"),
}
_UNTRIED = Wording(", and suggests `{2}`", "，并建议改用 `{2}`")


def may_warn(call: ShellCall) -> bool:
    """A quick test of a command that worked."""
    output = call.output if call.outcome is Outcome.OK else ""
    for mark in _MARKS:
        at = -1
        for _ in range(_MOST_MARKS):
            if (at := output.find(mark, at + 1)) < 0:
                break
            if _WARNING.match(output, output.rfind("\n", 0, at) + 1):
                return True
    return False


def warning_in(output: str, steps: Sequence[Step]) -> tuple[Step, str, Notice] | None:
    """A warning about something that the agent typed itself."""
    for step in steps:
        if programs.reads_files(step) or not _SHOWING.isdisjoint(programs.subcommands(step)):
            return None  # there is no telling whose words these are
        if step.is_move or programs.is_probe(step):
            continue
        for line, notice in notices.notices_in(output, _typed(step)):
            if notice.old and notice.fate != notices.REMOVED and _WARNING.match(line):
                return step, line, notice
    return None


def notice_of(output: str, error: str, step: Step) -> Notice | None:
    """The notice that explains a failure. `error` is the line that states the failure."""
    for line, notice in notices.notices_in(output, _typed(step)):
        if explains(line, notice, error):
            return notice
    return None


def explains(line: str, notice: Notice, error: str) -> bool:
    """Files are removed and renamed too, so those words count only of something typed."""
    is_the_error = bool(error) and error in " ".join(line.lower().split())
    if not notice.old:
        return is_the_error and notice.fate == notices.DEPRECATED
    is_file = "/" in notice.old.lstrip("@") or "." in notice.old
    return (is_the_error or notice.old.lower() in error) and not is_file


def labelled(finding: Finding, notice: Notice, source: str) -> Finding:
    finding = replace(finding, kind=Kind.KNOWLEDGE_OUTDATED)
    if not notice.old or finding.certain:
        return finding
    # With a fix or a remedy the lesson can become active, and must not pass on what was only said.
    more = _UNTRIED if notice.new and not (finding.fix or finding.remedy) else Wording()
    fate = _FATES[notice.fate]
    cause = Wording(fate.en + more.en, fate.zh + more.zh)
    return replace(
        finding,
        mistake=f"outdated {source} {notice.old.lower()}",
        cause=cause.map(lambda text: text.format(notice.old, source, notice.new)),
        tags=tuple(dict.fromkeys([*finding.tags, notice.old])),
    )


def replacement(notice: Notice, was: Step, call_id: str, steps: Sequence[Step]) -> Fix | None:
    """Given steps that worked: one of them has the new thing in place of the old."""
    wanted = {word.partition("=")[0] for word in notice.new.split()}
    if not notice.old or wanted <= _typed(was):
        return None
    for step in steps:
        typed = _typed(step)
        is_same_tool = step.program == was.program or notice.old == was.program
        is_done = wanted <= typed and (notice.old not in typed or notice.old in wanted)
        if is_same_tool and is_done and not programs.is_probe(step):
            spelled = {word.partition("=")[0]: word for word in step.words}
            # A value that the program suggested counts only if it is the one that worked.
            new = " ".join(
                word if word in spelled.values() else word.partition("=")[0]
                for word in notice.new.split()
            )
            new = new if notice.old == was.program else new.removeprefix(f"{step.program} ")
            return Fix(
                call_id=call_id,
                command=shorten(step.text, findings.MAX_COMMAND),
                template=new,
                advice=Wording(
                    f"Use `{new}` instead of `{notice.old}`.", f"用 `{new}` 代替 `{notice.old}`。"
                ),
                proven=True,
                risks=safeguards.risks(step.text, was.text),
            )
    return None


def _typed(step: Step) -> set[str]:
    words = (*step.wrapper, *step.words, *step.variables, step.program)
    return {re.split(r"=|(?<=\w)@", word, maxsplit=1)[0] for word in words}
