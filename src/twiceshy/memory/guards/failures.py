"""Compiling a failure lesson, from the command that failed and the one that then worked."""

import re
from collections.abc import Sequence

from msgspec.structs import astuple, replace

from twiceshy.core.language import Wording
from twiceshy.core.lessons import Check, Finding, Lesson
from twiceshy.hook.guard_commands import TRANSPARENT, Run, breaks, runs
from twiceshy.hook.guard_steps import steps
from twiceshy.memory.guards.rules import Refusal

_MISSING = re.compile(r"missing_program (\S+)|no_(timeout)")
_VERB = re.compile(r"[a-z]+(?:[:_-][a-z]+){0,4}")
_SCRIPT = re.compile(r"[\w./-]{1,60}\.(?:py|[cm]?js|ts|sh|rb|php)")
_INTERPRETER = re.compile(r"bash|node|perl|php|py|python[\d.]*|ruby|sh|tsx|zsh")
# Other complaints about a flag, such as that it clashes with another, hold only that once.
_NO_SUCH_FLAG = re.compile(
    r"(?i)(?:unknown|unrecogni[sz]ed|invalid|illegal|unexpected|no such) "
    r"(?:shorthand )?(?:flag|option|argument|switch)|deprecated|(?:was|been) removed"
)


def compiled(lesson: Lesson, findings: Sequence[Finding]) -> tuple[Check, ...]:
    """Each check is tried on its evidence: it stops what failed, and no fix that was seen."""
    pairs = [
        (one, _runs(one.command), _runs(one.fix.command))
        for one in findings
        if one.fix and (one.fix.template or one.fix.advice.en) == lesson.fix.en
    ]
    worked = [run for _, _, after in pairs for run in after]
    checks = [
        check
        for finding, before, after in pairs
        if before and after and (check := _check(finding, before, after[-1]))
        if any(breaks(run, astuple(replace(check, unless_variable=""))) for run in before)
        if not any(breaks(run, astuple(check)) for run in worked)
    ]
    if not checks:
        raise Refusal(
            Wording(
                "its fix is not a wrapper, a variable, another program, or a flag that does not "
                "exist, so a command that will fail cannot be told from one that will work",
                "它的修复办法不是加包装命令、设变量、换程序或去掉不存在的选项，"
                "所以无法事先分辨哪条命令会失败",
            )
        )
    return tuple(dict.fromkeys(checks))


def _runs(command: str) -> list[Run]:
    found = [step for step in steps(command, "") if step.places]
    return runs(found[-1]) if found else []


def _check(finding: Finding, before: list[Run], new: Run) -> Check | None:
    template = finding.fix.template if finding.fix else ""
    if found := _MISSING.fullmatch(finding.mistake):
        name = (found[1] or found[2]).removeprefix("./")
        missing = next((run for run in before if run.typed.lower() == name), None)
        return _as_typed(missing) if missing else None
    old = before[-1]
    verbs = _verbs(old)
    if verbs is None:
        return None
    check = replace(_as_typed(old), verbs=tuple((verb,) for verb in verbs))
    first = template.partition(" ")[0].removeprefix("./")
    name, equals, value = first.partition("=")
    if equals and name in new.assigned:
        if not value or name in old.assigned:
            return None
        return check if name == "PATH" else replace(check, unless_variable=name)
    if first in {run.typed for run in runs(new.step)} - {
        *(run.typed for run in before),
        *TRANSPARENT,
    }:
        return check
    gone = [flag for flag in old.options if flag not in new.options and _names(finding, flag)]
    is_unknown = finding.mistake.startswith("unknown_flag") or _NO_SUCH_FLAG.search(finding.symptom)
    return replace(check, flags=((gone[0],),)) if len(gone) == 1 and is_unknown else None


def _as_typed(run: Run) -> Check:
    under = tuple(one for one in run.under if one not in TRANSPARENT)
    return Check(programs=(run.program,), under=under, typed=run.typed)


def _verbs(run: Run) -> list[str] | None:
    """None for inline code, where the next command would be another program altogether."""
    if _INTERPRETER.fullmatch(run.program):
        script = run.operands[:1]
        return script if script and _SCRIPT.fullmatch(script[0]) else None
    verbs = []
    for word in run.operands[:2]:
        if not _VERB.fullmatch(word):
            break
        verbs.append(word)
    return verbs


def _names(finding: Finding, flag: str) -> bool:
    said = f"{finding.mistake} {finding.symptom}".lower()
    return flag.lstrip("-").lower() in (word.lstrip("-") for word in re.findall(r"[\w-]+", said))
