"""Runs a few scripted commands through the real learning and recall, without files."""

from itertools import count
from unittest import mock

import pytest

from twiceshy.core.config import Config
from twiceshy.core.events import FileEdit, Origin, Outcome, Prompt, Reply, ShellCall, ToolCall
from twiceshy.core.lessons import Kind
from twiceshy.core.text import tokens
from twiceshy.engine.home import Home
from twiceshy.engine.passes.replay import play
from twiceshy.store import lessons

ROOT = "/gone/work/shop"


def check_chinese(lesson):
    if lesson.kind in (Kind.PREFERENCE, Kind.USER_CORRECTION):
        return  # a person's own words are never translated
    assert lesson.text.zh.endswith("。"), lesson.text
    for wording in filter(None, (lesson.cause, lesson.reason)):
        assert not wording.zh.isascii(), wording
    assert tokens(f"[twiceshy {lesson.id}] {lesson.text.zh}") <= 80, lesson.text


class History:
    def __init__(self, home):
        self.home = Home(home / "data")
        self.events = []
        self.config = Config()
        self.clock = count(1_780_000_000, 5)
        self.new_session()

    def new_session(self, host="claude-code", root=ROOT):
        number = next(self.clock)
        self.origin = Origin(host, f"session-{number}", root, in_repository=True)
        self.threads, self.cwd = {}, root
        return self._add(Prompt, text="Carry on.")

    def _add(self, kind, **fields):
        at = next(self.clock)
        self.last = f"call-{at}"
        self.events.append((kind(origin=self.origin, id=self.last, at=at, **fields), self.threads))
        return self

    def works(self, command, output="", **more):
        fields = {"outcome": Outcome.OK, "cwd": self.cwd} | more
        return self._add(ShellCall, command=command, output=output, **fields)

    def fails(self, command, output, **more):
        return self.works(command, output, outcome=Outcome.FAILED, **more)

    def uses(self, tool, arguments, error="", **more):
        fields = {"outcome": Outcome.FAILED if error else Outcome.OK} | more
        return self._add(ToolCall, tool=tool, arguments=arguments, output=error, **fields)

    def says(self, text):
        return self._add(Reply, text=text)

    def edits(self):
        return self._add(FileEdit, paths=("app.py",))

    def cd(self, folder):
        self.cwd = f"{self.origin.folder}/{folder}"
        return self

    def replay(self):
        for _, threads in self.events:
            threads.clear()
        with mock.patch.object(lessons, "save", wraps=lessons.save) as save:
            report = play(self.home, self.config, self.events)
        for call in save.call_args_list:
            check_chinese(call.args[1])
        assert not self.home.error_log.exists(), self.home.error_log.read_text()
        return report

    def lessons(self, status="active"):
        return [lesson for lesson in self.replay()["lessons"] if lesson["status"] == status]

    def only(self):
        """The one lesson there is, of any status."""
        [lesson] = self.replay()["lessons"]
        return lesson

    def told(self, status="active"):
        return [lesson["text"] for lesson in self.lessons(status)]

    def hint(self):
        """What the agent is told after the latest command."""
        report = self.replay()
        given = {one["lesson"] for one in report["deliveries"] if one["call_id"] == self.last}
        return " ".join(lesson["text"] for lesson in report["lessons"] if lesson["id"] in given)


@pytest.fixture
def history(home):
    (home / "data").mkdir()
    return History(home)
