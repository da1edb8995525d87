"""Telling words and identifiers from strings that were made to be unguessable."""

import re

_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_VOWEL = re.compile(r"[aeiouy]")
_UNSAYABLE = re.compile(r"[^aeiouy]{5}|q[^ul]|[jvxz][^aeiouypt]|[^aeiouynrb][jxz]")

# What follows a label in a message or in code, where a value would follow it in a setting.
_ORDINARY = """
a about absent access after again against all already also always an and any are arg argument as
ask at auth authentication authorization available bad basic be bearer because been before being
below between blank bool boolean both but by bytes can cannot case change char check command config
correct could credential credentials default did different do does each either else empty enough env
environment error every expired expires failure false field file find fine first flag for found from
given good had has hash have header here hidden how id if in include incorrect input instead int
integer into invalid is it its just key keychain known length like list login long longer mandatory
manager may mismatch more must my name necessary never new nil no none not nothing now null number
object of off ok old omit on once one only option optional or other our out parameter pass passwd
password passwords path permission plain please policy present private prompt public read readonly
refresh request reset right safe same secret secrets secure see self sent set short should shown so
some stale stdin still str string strong such text than that the their then there these this to
token tokens too true try type unauthorized undefined unknown unset until up usage use user username
valid value var variable via void was we weak were what when where which while will with without
would write written wrong yes you your
"""
ORDINARY = frozenset(_ORDINARY.split())


def pieces(name: str) -> list[str]:
    """`dbAPIKey_2` is `db`, `api`, `key`, `2`."""
    return [piece.lower() for piece in _PIECE.findall(name)]


def is_ordinary(word: str) -> bool:
    word = word.lower().rstrip(".,:;!?")
    return word in ORDINARY or (
        word.isalpha() and len(word) > 3 and word.endswith(("ed", "ing", "ly", "able", "tion"))
    )


def looks_random(text: str) -> bool:
    """Whether little of the text can be read as words."""
    parts = pieces(text)
    letters = sum(len(part) for part in parts if part.isalpha())
    if not letters:
        return False
    readable = sum(len(part) for part in parts if _is_sayable(part))
    choppy = sum(map(len, parts)) < 2.6 * len(parts)
    return readable < (0.65 if choppy else 0.4) * letters


def _is_sayable(part: str) -> bool:
    if len(part) < 4:
        return part in ORDINARY or part in ("get", "add", "run", "api", "url", "src", "lib")
    return 5 * len(_VOWEL.findall(part)) + 3 >= len(part) and not _UNSAYABLE.search(part)
