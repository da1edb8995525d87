"""Replacing secrets and personal details before any text is written down."""

import os
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from twiceshy.safety import normalise, patterns
from twiceshy.safety.rules import all_rules
from twiceshy.safety.rules.base import HOME, REDACTED, TOKEN, Rule

# One replacement can uncover another, by giving it the word edge that it lacked.
_MOST_PASSES = 6
_UNTIDY = f"[{normalise.CONTROLS}{normalise.INVISIBLE}{normalise.LOOK_ALIKES}]"


class Redacted(NamedTuple):
    """`kinds` names each replacement that was made, and never holds a value."""

    text: str
    kinds: tuple[str, ...]


class _Find(NamedTuple):
    start: int
    end: int
    rank: int
    kind: str
    mask: str


class Redactor:
    """The built-in rules, and the user's own RE2 patterns, whose whole match is replaced."""

    def __init__(self, extra_patterns: Sequence[str] = ()) -> None:
        for pattern in extra_patterns:
            patterns.check(pattern)
        self._extra = tuple(extra_patterns)
        self._home = os.path.expanduser("~")

    def redact(self, text: str) -> Redacted:
        kinds: list[str] = []
        for _ in range(_MOST_PASSES):
            text, finds = self._search(text)
            if not finds:
                break
            text, made = _replace(text, finds)
            if not made:
                break
            kinds += made
        return Redacted(text, tuple(kinds))

    def _search(self, text: str) -> tuple[str, list[_Find]]:
        """The normalised text, and what must be replaced in it."""
        rules, sieve = _prepared(self._home)
        try:
            data = text.encode()
        except UnicodeEncodeError:
            return self._search(normalise.visible(text))
        view, matching = text, sieve.matching(data)
        if len(rules) in matching:
            text = normalise.visible(text)
            view = normalise.narrow(text)
            data = view.encode()
            matching = [rank for rank in sieve.matching(data) if rank < len(rules)]
        finds = [find for rank in matching for find in _apply(rules[rank], rank, view, data)]
        for pattern in self._extra:
            for form in {text, view}:
                for _, start, end in patterns.hits(pattern, form, form.encode(), whole=True):
                    finds.append(_Find(start, end, len(rules), "custom", REDACTED))
        return text, finds


@lru_cache(maxsize=4)
def _prepared(home: str) -> tuple[tuple[Rule, ...], patterns.Sieve]:
    rules = all_rules(home)
    return rules, patterns.Sieve([*(rule.gate or rule.pattern for rule in rules), _UNTIDY])


def _apply(rule: Rule, rank: int, text: str, data: bytes) -> Iterator[_Find]:
    covered = 0
    for hit in patterns.hits(rule.pattern, text, data):
        if hit.start < covered:
            continue
        for start, end in rule.pick(hit):
            covered = end
            yield _Find(start, end, rank, rule.kind, rule.mask)


def _replace(text: str, finds: list[_Find]) -> tuple[str, list[str]]:
    pieces, kinds, done = [], [], 0
    for find in _merged([_over_whole_masks(text, find) for find in finds]):
        if text[find.start : find.end].replace(REDACTED, "").replace(TOKEN, ""):
            pieces += [text[done : find.start], find.mask]
            kinds.append(find.kind)
            done = find.end
    return "".join(pieces) + text[done:], kinds


def _over_whole_masks(text: str, find: _Find) -> _Find:
    """A find that starts or ends inside an earlier mask takes in all of that mask."""
    start, end = find.start, find.end
    for mask in (REDACTED, TOKEN):
        reach = len(mask) - 1
        if (at := text.find(mask, max(start - reach, 0), start + reach)) >= 0:
            start = at
        if (at := text.find(mask, max(end - reach, 0), end + reach)) >= 0:
            end = at + len(mask)
    return _Find(start, end, *find[2:])


def _merged(finds: list[_Find]) -> list[_Find]:
    """Overlapping finds become one, named by the most specific rule among them."""
    merged: list[_Find] = []
    for find in sorted(finds):
        if not merged or find.start >= merged[-1].end:
            merged.append(find)
            continue
        last = merged[-1]
        best = min(last, find, key=lambda each: (each.mask == HOME, each.rank))
        merged[-1] = best._replace(start=last.start, end=max(last.end, find.end))
    return merged
