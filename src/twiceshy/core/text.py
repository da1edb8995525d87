"""Measuring and shortening text."""

import math
from collections.abc import Sequence


def tokens(text: str) -> int:
    """About how many tokens a model reads. It errs high, since commands tokenise badly."""
    wide = sum(not character.isascii() for character in text)
    return math.ceil((len(text) - wide) / 3.5 + wide * 1.2)


def shorten(text: str, most: int) -> str:
    """One line of at most `most` characters, cut between words where possible."""
    text = " ".join(text.split())
    if len(text) <= most:
        return text
    head = text[: most - 3]
    return (head.rpartition(" ")[0] if " " in head[most // 2 :] else head) + "..."


def listed(items: Sequence[str]) -> str:
    """`a`, `a and b`, or `a, b and c`."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
