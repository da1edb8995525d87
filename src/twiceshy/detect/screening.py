"""The safety gate: nothing past here has seen a secret."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from msgspec.structs import replace

from twiceshy.core.events import ShellCall
from twiceshy.core.lessons import Finding
from twiceshy.hook import signature, split
from twiceshy.safety import threats
from twiceshy.safety.redact import Redacted, Redactor

NEARBY = 300  # characters around the error line that are scanned for prompt injection


class Screen:
    def __init__(self, patterns: Sequence[str], key: str = "") -> None:
        self.redactions: Counter[str] = Counter()  # by kind, since last taken
        self._redactor = Redactor(patterns, key)
        self.folder = lru_cache(maxsize=256)(lambda path: self._redactor.redact(path).text)

    def text(self, text: str) -> str:
        return self._counted(self._redactor.redact(text))

    def said(self, text: str) -> str:
        """Redact words that may become a lesson: a typed message, a note, an imported entry."""
        return self._counted(self._redactor.said(text))

    def output(self, text: str) -> str:
        """Redact what a tool printed, keeping only the ends of a long text."""
        return self._counted(self._redactor.output(text))

    def call(self, call: ShellCall, *, with_output: bool) -> ShellCall:
        redacted = self._redactor.call(call.command, call.output if with_output else "")
        command, output = map(self._counted, redacted)
        return replace(call, command=command, cwd=self.folder(call.cwd), output=output)

    def _counted(self, redacted: Redacted) -> str:
        if redacted.kinds:
            self.redactions.update(redacted.kinds)
        return redacted.text


def checked(finding: Finding, raw: ShellCall) -> Finding:
    """Hold a finding up against the call as it really was, before redaction changed it."""
    finding = checked_output(finding, raw.output)
    trigger = finding.trigger
    if trigger and not trigger.any_program and trigger.program not in split.programs(raw.command):
        return replace(finding, trigger=None)
    return finding


def checked_output(finding: Finding, raw_output: str) -> Finding:
    output = signature.plain(raw_output)
    trigger, folded = finding.trigger, signature.fold(output)
    lines = (signature.find(one, folded) for one in trigger.signatures) if trigger else ()
    line = next(filter(None, lines), None)
    # An invisible character also keeps the line from being found, and then all of it is scanned.
    at = folded.find(line) if line else 0
    around = folded[max(at - NEARBY, 0) : at + len(line) + NEARBY] if line else output
    return replace(finding, trigger=trigger if line else None, threats=threats.scan(around))
