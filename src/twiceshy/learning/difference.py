"""How a later step differs from the one that failed."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher

from msgspec.structs import replace

from twiceshy.detect import programs
from twiceshy.detect.shell import Step
from twiceshy.hook import split
from twiceshy.learning.diagnosis import Trouble

# Wrappers that watch a command without changing what it does.
_WATCHERS = ("timeout", "gtimeout", "time", "nice", "nohup", "xargs")


@dataclass(frozen=True)
class Difference:
    before: Step
    after: Step
    original: Step  # `after` as it was parsed, before a wrapper was told from its program
    dropped: tuple[str, ...]  # arguments, in order
    added: tuple[str, ...]
    swaps: tuple[tuple[str, str], ...]  # an argument, and the one that took its place
    likeness: float  # of the arguments, from 0 to 1

    @property
    def heads(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The program with what runs it, before and after."""
        return _head(self.before), _head(self.after)

    @property
    def variables(self) -> dict[str, str]:
        """Those that were set or changed."""
        before = self.before.variables
        return {k: v for k, v in self.after.variables.items() if before.get(k) != v}

    @property
    def lost_variables(self) -> list[str]:
        return [name for name in self.before.variables if name not in self.after.variables]

    @property
    def requoted(self) -> list[str]:
        """Arguments that are the same but for their quotes."""
        typed = dict(zip(self.after.words, self.after.spelled, strict=True))
        pairs = zip(self.before.words, self.before.spelled, strict=True)
        return [word for word, spelled in pairs if typed.get(word, spelled) != spelled]

    @property
    def same_arguments(self) -> bool:
        return not self.dropped and not self.added

    @property
    def same_task(self) -> bool:
        """The same program was asked to do the same kind of thing."""
        before, after = (programs.title(step).split() for step in (self.before, self.after))
        return [w.rpartition("/")[2] for w in before] == [w.rpartition("/")[2] for w in after]


def are_alike(one: str, other: str) -> bool:
    """Two spellings of one idea: `test` and `test:unit`, `typecheck` and `type-check`."""
    short, long = sorted((one, other), key=len)
    if len(short) < 2:
        return False
    if long.startswith(short) or short in re.split(r"[:/_,-]", long):
        return True
    matcher = SequenceMatcher(None, one, other)
    return matcher.quick_ratio() >= 0.7 and matcher.ratio() >= 0.7


def _head(step: Step) -> tuple[str, ...]:
    wrapper = list(step.wrapper)
    if wrapper and wrapper[0] in _WATCHERS:
        places = split.program_places([*wrapper, step.words[0]])
        wrapper = wrapper[places[1] :] if len(places) > 1 else []
    return (*wrapper, step.words[0])


def closest(trouble: Trouble, steps: list[Step]) -> Difference | None:
    """The step among these that is another try at the failed one, if any is."""
    tries = [_compare(trouble.step, step) for step in steps if _may_be_retry(trouble, step)]
    tries = [difference for difference in tries if _is_retry(difference, trouble)]
    if len(tries) > 1:
        return max(tries, key=lambda difference: (difference.same_task, difference.likeness))
    return tries[0] if tries else None


def _may_be_retry(trouble: Trouble, step: Step) -> bool:
    failed = trouble.step
    if step.is_move:
        return False
    if programs.are_kin(failed.program, step.program):
        return True
    if step.program not in failed.words and set(step.words[1:]).isdisjoint(failed.words):
        return False
    before, after = _aligned(failed, step)
    return programs.are_kin(before.program, after.program) or _blames(trouble, before, after)


def _blames(trouble: Trouble, before: Step, after: Step) -> bool:
    """The error names the program that was given up, or the one that took its place."""
    return before.words[0] in trouble.mentioned or after.program in trouble.line


def _aligned(before: Step, after: Step) -> tuple[Step, Step]:
    """Any program that was handed the other's whole command line is a wrapper too."""
    if before.program != after.program:
        return _rewrapped(before, after), _rewrapped(after, before)
    return before, after


def _rewrapped(outer: Step, inner: Step) -> Step:
    if programs.reads_files(outer):
        return outer
    for at, word in enumerate(outer.words[1:8], start=1):
        if split.program_name(word) == inner.program:
            mine, theirs = outer.words[at + 1 :], inner.words[1:]
            if mine[:1] == theirs[:1] and (mine or not programs.sets_up(outer)):
                wrapper = (*outer.wrapper, *outer.spelled[:at])
                return replace(
                    outer, wrapper=wrapper, words=outer.words[at:], spelled=outer.spelled[at:]
                )
    return outer


def _compare(failed: Step, original: Step) -> Difference:
    before, after = _aligned(failed, original)
    old, new = before.words[1:], after.words[1:]
    matcher = SequenceMatcher(None, old, new, autojunk=False)
    swaps: list[tuple[str, str]] = []
    for operation, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if operation == "replace":
            pairs = zip(old[old_start:old_end], new[new_start:new_end], strict=False)
            swaps += [(a, b) for a, b in pairs if a not in new and b not in old]
    return Difference(
        before=before,
        after=after,
        original=original,
        dropped=tuple(word for word in old if word not in new),
        added=tuple(word for word in new if word not in old),
        swaps=tuple(swaps),
        likeness=matcher.ratio(),
    )


def _is_retry(difference: Difference, trouble: Trouble) -> bool:
    before, after = difference.before, difference.after
    if programs.is_probe(after) and not programs.is_probe(before):
        # `mise exec -- go version` proves the wrapper as well as the real command would.
        heads = difference.heads
        return before.program == after.program and heads[0] != heads[1]
    if before.program == after.program:
        if difference.same_task:
            return True
        blames_verb = any(word in trouble.mentioned for word in before.words[1:3])
        if trouble.error_class == "missing_program":
            return difference.heads[0] != difference.heads[1] or bool(difference.variables)
        inserted = not difference.dropped and len(difference.added) == 1
        swapped = len(difference.dropped) == 1 and len(difference.added) <= 2
        verbs = programs.subcommands(before)[-1:] + programs.subcommands(after)[-1:]
        if len(verbs) == 2 and are_alike(*verbs):
            return True
        return (blames_verb and (swapped or inserted)) or difference.likeness >= 0.7
    if programs.are_kin(before.program, after.program):
        same_verb = programs.subcommands(before)[-1:] == programs.subcommands(after)[-1:]
        return difference.likeness >= 0.5 or same_verb
    has_arguments = len(before.words) > 1 and not programs.is_probe(after)
    return _blames(trouble, before, after) and has_arguments and difference.likeness >= 0.8
