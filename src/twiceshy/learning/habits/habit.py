"""What to watch for on behalf of one lesson, and what one call shows of it."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec import Struct

from twiceshy.core.events import Dialect, Outcome
from twiceshy.core.lessons import Finding, Lesson, Scope
from twiceshy.detect import programs, shell
from twiceshy.detect.catalogue.base import About
from twiceshy.detect.catalogue.match import error_class_named
from twiceshy.detect.shell import Step
from twiceshy.hook import split
from twiceshy.hook.places import ANY
from twiceshy.learning.failures import MAX_STORED_COMMAND
from twiceshy.learning.findings import SHELL_MOVED
from twiceshy.learning.habits import right, wrong
from twiceshy.learning.habits.right import Right
from twiceshy.learning.habits.wrong import Wrong, kind_of
from twiceshy.store.calls import Call
from twiceshy.store.trials import Sign

LOOK_BACK = 30 * 86_400  # from the first sighting, for opportunities that went well
WORD = re.compile(r"\w+")
_ASCII_WORDS = bytes(ord(c.lower() if WORD.match(c) else " ") for c in map(chr, range(128))) * 2


class Habit(Struct, frozen=True, kw_only=True, omit_defaults=True):
    projects: tuple[str, ...]
    host: str = ""
    since: float
    mistakes: tuple[str, ...]
    # An opportunity is a command that has failed this way, or its fixed form. For a mistake about
    # the shell itself there are no titles and no programs, and it is any command.
    titles: tuple[str, ...] = ()
    programs: tuple[str, ...] = ()  # missing ones, whatever they are asked to do
    right: Right | None = None
    comes_first: bool = False
    fixed_at: float = 0
    wrong: Wrong | None = None

    @property
    def is_about_any_command(self) -> bool:
        return not (self.titles or self.programs)

    def word_lists(self) -> list[list[str]]:
        """A command that lacks a word from each of these lists need not be parsed."""
        fix = [*self.right.words, *self.right.variables] if self.right else []
        texts = [*self.titles, *self.programs, " ".join(fix)]
        return [words for text in texts if (words := WORD.findall(text.lower()))]

    def first_words(self) -> set[str]:
        """A command that has none of them shows nothing of it. Every command has the empty one."""
        first = {words[0] for words in self.word_lists()}
        return first if first and not self.is_about_any_command else {""}

    def may_be_judged_by(self, call: Call) -> bool:
        """A quick test that the call could be more than one more opportunity."""
        way, warned, command = self.right, self.wrong, call.command.lower()
        if way and call.escalated >= way.escalated:
            parts = (*way.words, *way.variables, *way.naming)
            is_there = way.folder.rpartition("/")[2].lower() in command + call.folder.lower()
            if is_there and all(_is_spelled_in(command, part) for part in parts):
                return True
        if not warned or call.project != warned.project:
            return False
        return all(_is_spelled_in(command, part) for part in (*warned.start, warned.option))

    def covers(self, call: Call) -> bool:
        is_here = call.project in self.projects or ANY in self.projects
        return is_here and self.host in ("", call.host) and call.at >= self.since


def words_in(command: str) -> set[str]:
    """In lower case. Every stored call is asked, and a table is three times as quick as `WORD`."""
    if command.isascii():
        return set(command.encode().translate(_ASCII_WORDS).decode().split())
    return set(WORD.findall(command.lower()))


def _is_spelled_in(command: str, part: str) -> bool:
    """Quotes and escapes may stand between its words."""
    return all(map(command.__contains__, _words_of_part(part)))


_words_of_part = lru_cache(maxsize=1024)(words_in)


def of(lesson: Lesson, findings: Sequence[Finding]) -> Habit | None:
    """None for a lesson that is not about shell commands."""
    failed = [
        (one, steps[0])
        for one in findings
        if one.folder and (steps := shell.steps(one.command, one.folder, one.dialect))
    ]
    if not failed:
        return None
    mistakes = tuple(sorted({one.mistake for one, _ in failed}))
    named = [] if all(map(_is_of_shell, mistakes)) else failed
    fixed = [(one, step) for one, step in failed if one.fix and one.fix.template == lesson.fix.en]
    fix = fixed[0][0].fix if fixed else None
    way = right.of(fix, fixed[0][1]) if fix else None
    # What the failed command did as well cannot tell the fix from the mistake.
    if way and fixed and way.holds_for(fixed[0][1], fixed[0][0].dialect, escalated=False):
        way = None
    if way and not (named or way.words or way.variables):
        way = None
    last, last_step = failed[-1]
    return Habit(
        projects=lesson.projects if lesson.scope is Scope.PROJECT else (ANY,),
        host=lesson.recall.host,
        since=lesson.first_seen - LOOK_BACK,
        mistakes=mistakes,
        titles=tuple(sorted({programs.title(s) for one, s in named if not _missing(one, s)})),
        programs=tuple(sorted({_missing(one, step) for one, step in named} - {""})),
        right=way,
        comes_first=bool(fix and right.comes_first(fix)),
        fixed_at=fixed[0][0].at if fixed else 0,
        wrong=wrong.of(last, last_step, fix or last.fix) if len(mistakes) == 1 else None,
    )


def _is_of_shell(mistake: str) -> bool:
    known = error_class_named(kind_of(mistake))
    return mistake == SHELL_MOVED or (known is not None and known.about is About.SHELL)


def _missing(finding: Finding, step: Step) -> str:
    kind, _, name = finding.mistake.partition(" ")
    return name if kind == "missing_program" and name in step.programs else ""


def signs(habit: Habit, call: Call, steps: list[Step], seen: Sequence[Finding]) -> Iterator[Sign]:
    """`seen` is the evidence that this call left, for whichever lesson."""
    is_followed = any(_follows(habit, step, call) for step in steps)
    if is_followed or any(_is_subject(habit, step) for step in steps):
        yield Sign.TRIED
    worked = call.outcome == Outcome.OK and call.verdict is None
    if is_followed and habit.right and worked:
        yield Sign.MENDED if habit.right.is_commonplace else Sign.FOLLOWED
    elif is_followed and any(_is_same_again(habit, finding, call) for finding in seen):
        yield Sign.FAILED
    elif worked and not is_followed and habit.wrong and _does_as_warned(habit.wrong, call, steps):
        yield Sign.NEEDLESS


def _is_subject(habit: Habit, step: Step) -> bool:
    return (
        habit.is_about_any_command
        or programs.title(step) in habit.titles
        or any(name in habit.programs for name in step.programs)
    )


def _follows(habit: Habit, step: Step, call: Call) -> bool:
    way = habit.right
    if way is None or not (way.words or _is_subject(habit, step)):
        return False
    return way.holds_for(step, call.dialect, call.escalated)


def _is_same_again(habit: Habit, finding: Finding, call: Call) -> bool:
    """The lesson's own error, or the same kind of error about the word that the fix put in."""
    if not habit.right or call.at <= habit.fixed_at:
        return False
    blamed = shell.steps(finding.command, finding.folder, Dialect(call.dialect))[:1]
    is_to_blame = any(_follows(habit, step, call) for step in blamed)
    if finding.mistake in habit.mistakes:
        return is_to_blame or habit.comes_first
    kind, name = kind_of(finding.mistake), finding.trigger.needle if finding.trigger else ""
    put_in = {word.lstrip("-").lower() for word in (*habit.right.words, *habit.right.naming)}
    is_akin = bool(kind) and kind in map(kind_of, habit.mistakes)
    return is_to_blame and is_akin and name.lstrip("-") in put_in


def _does_as_warned(warned: Wrong, call: Call, steps: list[Step]) -> bool:
    if (call.host, call.project, call.dialect) != (warned.host, warned.project, warned.dialect):
        return False
    for step in steps:
        if warned.is_done_by(step) and not step.is_filter:
            is_cut = len(call.command) >= MAX_STORED_COMMAND
            is_negated = "!" in call.command.split()
            return not (
                call.escalated or is_cut or is_negated or split.may_hide_failure(call.command)
            )
        if not programs.only_looks(step):
            break  # it may be what made the next one work
    return False
