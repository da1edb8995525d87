"""Texts in which `«…»` marks what must be redacted, with their secrets made up at run time."""

import random
import re
import string
from typing import NamedTuple

from twiceshy.safety.masks import MASK

_ALPHABETS = {
    "": string.ascii_letters + string.digits,
    "x": "0123456789abcdef",
    "u": string.ascii_uppercase + "234567",
    "d": string.digits,
    "b": string.ascii_letters + string.digits + "+/",
}


class Marked(NamedTuple):
    text: str
    # The text with `¤` for each marked part.
    outline: str


def fill(template: str, seed: int = 0) -> Marked:
    chance = random.Random(f"{seed}{template}")

    def made_up(found: re.Match[str]) -> str:
        return "".join(chance.choices(_ALPHABETS[found[2]], k=int(found[1])))

    marked = re.sub(r"\{([0-9]+)([xudb]?)\}", made_up, template)
    return Marked(re.sub("[«»]", "", marked), re.sub("«[^»]*»", "¤", marked))


def outline(redacted: str) -> str:
    return MASK.sub("¤", redacted)
