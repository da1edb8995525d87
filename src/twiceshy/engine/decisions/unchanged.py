"""A yes holds for what was shown. A pass or an agent may change that while the user reads it."""

import hashlib

from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import tr


def mark(shown: object) -> str:
    return hashlib.sha256(ascii(shown).encode()).hexdigest()[:16]


def check(seen: str, now: str) -> None:
    """Both are marks. `seen` is empty if nothing was shown."""
    if seen and seen != now:
        raise TwiceshyError(
            tr(
                "Nothing was done: it has changed since it was shown. Look at it again.",
                "没有执行：它在显示之后又有了变化。请再看一遍。",
            )
        )
