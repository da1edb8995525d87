"""Notices and the log. A notice may leave the machine, so none quotes a rule or a denied word."""

import contextlib
import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import tr
from twiceshy.features.loop import programs
from twiceshy.features.loop.state import State

MAX_LOG_BYTES = 500_000


@dataclass
class Notifier:
    log_file: Path
    command: str
    now: float
    said: list[str] = field(default_factory=list)

    def tell(self, text: str) -> None:
        self.log(text)
        self.said.append(text)
        if self.command:
            notice = tr("twiceshy: ", "twiceshy：") + _one_line(text)
            try:
                programs.run([*programs.words_of(self.command), notice]).checked()
            except TwiceshyError as error:
                self.log(f"loop.notify_command: {error}")

    def once(self, state: State, topic: str, texts: Mapping[str, str]) -> None:
        """Send each of `texts` that has not been sent yet for this topic.

        `texts` is everything that currently applies, by key. One that drops out is sent again if it
        comes back.
        """
        marked = {hashlib.sha256(ascii(k).encode()).hexdigest()[:16]: v for k, v in texts.items()}
        for mark, text in marked.items():
            if mark not in state.told.get(topic, ()):
                self.tell(text)
        state.told[topic] = list(marked)

    def log(self, text: str) -> None:
        when = datetime.fromtimestamp(self.now).astimezone().isoformat(" ", "minutes")
        with contextlib.suppress(OSError):  # a full disk must not stop the notice too
            if self.log_file.exists() and self.log_file.stat().st_size > MAX_LOG_BYTES:
                self.log_file.replace(self.log_file.with_suffix(".old.log"))
            with open(self.log_file, "ab", opener=lambda p, how: os.open(p, how, 0o600)) as out:
                out.write(f"{when} {_one_line(text)}\n".encode(errors="replace"))


def _one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())
