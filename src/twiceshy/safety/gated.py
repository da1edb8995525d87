"""Patterns of `re` that skip, at RE2's speed, the many texts in which they cannot match.

`re` tries every alternative at every character, but RE2 has no look-around and knows only ASCII
words. So RE2 is given a looser pattern, made from the real one, and `re` has the last word.
"""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from twiceshy.safety.patterns import Sieve

WORTH_A_GATE = 20_000  # characters; searching fewer is quicker than building a gate

_ANY = r"[\x{0}-\x{10ffff}]"
_WIDE = r"\x{80}-\x{10ffff}"
_CATEGORIES = {
    "CATEGORY_DIGIT": rf"\d{_WIDE}",
    "CATEGORY_SPACE": rf"\s\x{{b}}\x{{1c}}-\x{{1f}}{_WIDE}",
    "CATEGORY_WORD": rf"\w{_WIDE}",
    "CATEGORY_NOT_DIGIT": r"\D",
    "CATEGORY_NOT_SPACE": r"\S",
    "CATEGORY_NOT_WORD": r"\W",
}
_PLACES = {"AT_BEGINNING": "(?m:^)", "AT_END": "(?m:$)"}
_EVERY_I = "iIİı"  # one letter to `re` when it ignores case, and three to RE2


class Gated:
    """A pattern that gives the same results as `re.compile(pattern, flags)`, compiled lazily."""

    def __init__(self, pattern: str, flags: int = 0) -> None:
        self.pattern, self._flags = pattern, flags
        self._searched = 0
        self._gates: dict[bool, Sieve] = {}

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(self.pattern, self._flags)

    def search(self, text: str) -> re.Match[str] | None:
        return self.regex.search(text) if self.may_match(text) else None

    def finditer(self, text: str) -> Iterator[re.Match[str]]:
        return self.regex.finditer(text) if self.may_match(text) else iter(())

    def sub(self, new: str | Callable[[re.Match[str]], str], text: str) -> str:
        return self.regex.sub(new, text) if self.may_match(text) else text

    def may_match(self, text: str) -> bool:
        is_ascii = text.isascii()
        if (gate := self._gates.get(is_ascii)) is None:
            self._searched += len(text)
            if self._searched < WORTH_A_GATE:
                return True
            gate = Sieve([loosened(self.pattern, self._flags, is_ascii=is_ascii)])
            self._gates[is_ascii] = gate
        try:
            return gate.has_any(text.encode())
        except UnicodeEncodeError:
            return True


def loosened(pattern: str, flags: int, *, is_ascii: bool) -> str:
    """Return a looser RE2 pattern, which matches every text that `pattern` matches.

    With `is_ascii`, that holds only for ASCII texts.
    """
    try:
        tree = re._parser.parse(pattern, flags)  # type: ignore[attr-defined]
        return _sequence(tree, bool(tree.state.flags & re.IGNORECASE), is_ascii)
    except (AttributeError, LookupError, TypeError, ValueError):  # the parser is not public
        return ""


def _sequence(parts: Any, any_case: bool, is_ascii: bool) -> str:
    return "".join(_part(kind.name, value, any_case, is_ascii) for kind, value in parts)


def _part(kind: str, value: Any, any_case: bool, is_ascii: bool) -> str:
    match kind:
        case "LITERAL":
            return _one_of([(kind, value)], any_case)
        case "NOT_LITERAL":
            return f"[^{_member('LITERAL', value)}]"
        case "IN":
            return _one_of([(one.name, member) for one, member in value], any_case)
        case "ANY":
            return _ANY
        case "BRANCH":
            return f"(?:{'|'.join(_sequence(one, any_case, is_ascii) for one in value[1])})"
        case "SUBPATTERN":
            return _sequence(value[3], any_case or bool(value[1] & re.IGNORECASE), is_ascii)
        case "ATOMIC_GROUP":
            return _sequence(value, any_case, is_ascii)
        case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
            least, most, parts = value  # counting would multiply the automaton's states
            times = "?" if (least, most) == (0, 1) else f"{{{min(least, 2)},}}"
            return f"(?:{_sequence(parts, any_case, is_ascii)}){times}"
        case "AT" if is_ascii and value.name == "AT_BOUNDARY":
            return r"\b"
        case "AT":
            return _PLACES.get(value.name, "")
        case "ASSERT" | "ASSERT_NOT":
            return ""
    return f"{_ANY}*"


def _one_of(members: list[tuple[str, Any]], any_case: bool) -> str:
    if members[0][0] == "NEGATE":
        barred = "".join(_member(*one) for one in members[1:] if one[0] != "CATEGORY")
        return f"[^{barred}]" if barred else _ANY
    allowed = "".join(_member(*one) for one in members)
    if not any_case:
        return f"[{allowed}]"
    has_i = any(kind != "LITERAL" or chr(value) in _EVERY_I for kind, value in members)
    return f"(?i:[{allowed}{_EVERY_I * has_i}])"


def _member(kind: str, value: Any) -> str:
    if kind == "CATEGORY":
        return _CATEGORIES[value.name]
    return "-".join(rf"\x{{{code:x}}}" for code in (value if kind == "RANGE" else [value]))
