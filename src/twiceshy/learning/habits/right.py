"""Knowing a lesson's fix again in a later command. Advice in words alone cannot be known."""

import re

from msgspec import Struct

from twiceshy.core.events import Dialect
from twiceshy.core.lessons import Fix
from twiceshy.detect import programs, shell
from twiceshy.detect.shell import ELIDED, Step
from twiceshy.hook.split import program_name
from twiceshy.learning.attempts import TERM
from twiceshy.learning.changes import option_name

LEAVE_SANDBOX = "ask to leave the sandbox"
_SHELLS = {"in Bash": Dialect.POSIX, "in PowerShell": Dialect.POWERSHELL}
_UNSEEN = re.compile(r"""["'=]\.\.\.|<REDACTED>|<TOKEN>""")


class Right(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """All that is set here must hold for one step."""

    words: tuple[str, ...] = ()  # the first is a program; with none, the step is the failed kind
    variables: dict[str, str] = {}
    naming: tuple[str, ...] = ()
    lacking: tuple[str, ...] = ()
    folder: str = ""
    dialect: str = ""
    escalated: bool = False
    is_commonplace: bool = False  # an agent that never heard the lesson would type it too

    def holds_for(self, step: Step, dialect: str, escalated: bool) -> bool:
        return (
            self.dialect in ("", dialect)
            and escalated >= self.escalated
            and (not self.folder or step.folder.endswith(f"/{self.folder}"))
            and (not self.words or _runs(step, self.words))
            and all(_is_set(step, name, value) for name, value in self.variables.items())
            and all(_names(step, word) for word in self.naming)
            and not any(_may_name(step, word) for word in self.lacking)
        )


def of(fix: Fix, failed: Step) -> Right | None:
    match fix.template.split():
        case [] | ["'...'"] | ["cd", "<project", "root>"] | [_, _, "the", "rest"]:
            return None
        case _ if fix.template == LEAVE_SANDBOX:
            return Right(escalated=True)
        case _ if fix.template in _SHELLS:
            return Right(dialect=_SHELLS[fix.template], is_commonplace=True)
        case ["...", "without", *words] | ["unset", *words]:
            return Right(lacking=tuple(words), is_commonplace=True)
        case [new, "for", old]:
            return Right(naming=(new,), lacking=(old,))
        case ["cd", *folder]:
            return Right(folder=" ".join(folder))
    if not (steps := shell.steps(fix.template, "")):
        return None
    step = steps[0]
    line = (word.removesuffix(f"={ELIDED}") for word in (*step.wrapper, *step.words))
    needed = tuple(word for word in line if word != ELIDED)
    is_akin = any(programs.are_kin(failed.program, program_name(word)) for word in needed)
    is_other_job = fix.advice.en.endswith("worked instead.") or (bool(needed) and not is_akin)
    is_other_job |= needed in (("bash",), ("sh",))
    return Right(
        words=needed,
        variables=step.variables,
        is_commonplace=is_other_job and not comes_first(fix),
    )


def comes_first(fix: Fix) -> bool:
    """It is a step to run beforehand, so the failed command itself was right."""
    return fix.advice.en.endswith("` first.")


def is_partly_unseen(text: str) -> bool:
    return _UNSEEN.search(text) is not None


def _runs(step: Step, words: tuple[str, ...]) -> bool:
    first, *rest = words
    heads = (*step.wrapper, step.words[0])
    if first not in heads and first not in map(program_name, heads):
        return False
    line = {*step.wrapper, *step.words}
    return set(rest) <= line | set(map(option_name, line))


def _is_set(step: Step, name: str, value: str) -> bool:
    found = step.variables.get(name)
    return found is not None and (value == ELIDED or found.strip("'\"") == value.strip("'\""))


def _names(step: Step, word: str) -> bool:
    if word.startswith("-"):
        return word in map(option_name, step.words)
    if word.startswith("*"):
        return any(one.endswith(word[1:]) for one in step.words)
    return word in TERM.findall(step.text)


def _may_name(step: Step, word: str) -> bool:
    return _names(step, word) or (not word.startswith("-") and is_partly_unseen(step.text))
