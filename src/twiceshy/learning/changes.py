"""A change that made a command work, and the tests that every kind of change shares."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from twiceshy.core.language import Wording
from twiceshy.core.text import listed
from twiceshy.learning.diagnosis import Trouble
from twiceshy.learning.difference import Difference

MAX_SHOWN = 70  # characters of a value that a lesson will repeat

# Options that change what is printed or how fast, never whether it works.
_COSMETIC = re.compile(
    r"-v+|-q|-x|-j?\d+|-count|--(?:verbose|quiet|silent|debug|oneline|stat|short|porcelain"
    r"|(?:no-)?colou?r|no-pager|no-header|tb|reporter|log-level)"
)
# What may be told to another project: plain words, options and system paths.
_IMPERSONAL = re.compile(
    r"[a-z]+[\d.]*|--?[\w-]*|\.\.\.|[01]|(?:/tmp|/dev|/usr|/opt|\./node_modules|\.venv)[\w./:$-]*"
)


@dataclass(frozen=True)
class Change:
    """See `core.lessons.Fix`, which it becomes."""

    template: str
    advice: Wording
    proven: bool = True
    portable: bool = False
    cures_many: bool = False

    @property
    def only_removes(self) -> bool:
        return self.template.startswith("... without")


def is_impersonal(words: Sequence[str], trouble: Trouble) -> bool:
    """Would another project learn nothing from these words that its own error did not say?"""
    said = trouble.signature.lower()
    parts = (part.strip("'\"") for word in words for part in word.split("=", 1) if part)
    return all(_IMPERSONAL.fullmatch(part) or part.lower() in said for part in parts)


def as_code(words: Sequence[str]) -> Wording:
    return listed([Wording(f"`{word}`") for word in words])


def use(now: Sequence[str], instead_of: Sequence[str] = ()) -> Wording:
    new, old = as_code(now), as_code(instead_of)
    if not old:
        return Wording(f"Use {new.en} instead.", f"改用 {new.zh}。")
    return Wording(f"Use {new.en} instead of {old.en}.", f"用 {new.zh} 代替 {old.zh}。")


def leave_out(words: Sequence[str]) -> Wording:
    gone = as_code(words)
    return Wording(f"Leave out {gone.en}.", f"去掉 {gone.zh}。")


def option_name(word: str) -> str:
    """`--tail` of `--tail=5`; empty for a word that is no option."""
    return word.partition("=")[0] if word.startswith("-") and len(word) > 1 else ""


def is_substantial(word: str) -> bool:
    return bool(option_name(word)) and not _COSMETIC.fullmatch(option_name(word))


def is_near(difference: Difference) -> bool:
    """No argument of substance differs, so a change to the surroundings made it work."""
    rest = (*difference.dropped, *difference.added)
    return all(word == "-s" or _COSMETIC.fullmatch(option_name(word)) for word in rest)
