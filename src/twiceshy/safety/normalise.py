"""Removing what could hide a secret from a pattern while a reader still sees it whole."""

import re
from functools import cache

# These are members of a character class, spelled so that both `re` and RE2 read them.
CONTROLS = "\x00-\x08\x0b-\x1f\x7f-\x9f"
INVISIBLE = (
    "\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f"
    "\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff9-\ufffb\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)

# Full-width commas, brackets and the like stay as they are: in Chinese they end a value.
_WIDE = {code + 0xFEE0: chr(code) for code in range(0x21, 0x7F) if chr(code) not in "!(),;?"}
_LOOK_ALIKES = {
    **_WIDE,
    **dict.fromkeys(map(ord, "\xa0\u2002\u2003\u2007\u2009\u202f\u3000"), " "),
    **dict.fromkeys(map(ord, "“”「」『』"), '"'),
    **dict.fromkeys(map(ord, "‘’"), "'"),
    **dict.fromkeys(map(ord, "\u2010\u2011"), "-"),
    **dict.fromkeys(map(ord, "\ufe55\u2236"), ":"),
}
LOOK_ALIKES = "".join(map(chr, _LOOK_ALIKES))


def visible(text: str) -> str:
    """Text without terminal codes, control characters and invisible characters."""
    if "\x1b" in text or "\x9b" in text:
        text = _terminal_code().sub("", text)
    if "\r" in text:
        # A progress bar's bare carriage return ends a line, unless it would cut a word in two.
        text = re.sub(r"\r(?![\r\n])(?:(?<![\w-]\r)|(?![\w-]))", "\n", text)
    return _unseen().sub("", text)


def narrow(text: str) -> str:
    """Text with ASCII in place of its look-alikes. Every character keeps its position."""
    if text.isascii():
        return text
    return re.sub(f"[{LOOK_ALIKES}]+", lambda run: run[0].translate(_LOOK_ALIKES), text)


@cache
def _terminal_code() -> re.Pattern[str]:
    return re.compile(
        r"(?:\x1b\[|\x9b)[0-?]*+[ -/]*+[@-~]"
        r"|\x1b[\]P^_][^\x07\x1b\n]*+(?:\x07|\x1b\\)"
        r"|\x1b[()][0-9A-Z]|\x1b[=>78cM]"
    )


@cache
def _unseen() -> re.Pattern[str]:
    return re.compile(f"[{CONTROLS}{INVISIBLE}\ud800-\udfff]+")
