"""Scan a shared file of any format for secrets and injections, without quoting what is found."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from twiceshy.core.language import tr
from twiceshy.safety import threats
from twiceshy.safety.redact import Redactor


class Problem(NamedTuple):
    kind: Literal["secret", "injection", "malformed"]
    why: str
    line: int = 0  # 0 if it is in no one line


def problems(text: str, redactor: Redactor, decoded: str = "") -> list[Problem]:
    """Return the secrets and prompt injections found in a text.

    `decoded` is the same text with its format's escapes undone, since escapes can hide either.
    """
    found = []
    if any(redactor.redact(one).kinds for one in (text, decoded)):
        why = tr("it holds a secret or a personal detail", "其中含有机密或个人信息")
        found.append(Problem("secret", why, _line(text, lambda one: redactor.redact(one).kinds)))
    if kinds := tuple(dict.fromkeys(threats.scan(text) + threats.scan(decoded))):
        found.append(Problem("injection", str(threats.suspicion(kinds)), _line(text, threats.scan)))
    return found


def _line(text: str, finds: Callable[[str], object]) -> int:
    return next((at for at, line in enumerate(text.split("\n"), start=1) if finds(line)), 0)
