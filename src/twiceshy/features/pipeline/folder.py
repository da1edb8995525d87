"""Stores a run's state and reports in the project, the only place a host's sandbox may write."""

import contextlib
import itertools
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
from filelock import Timeout

from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import tr
from twiceshy.features.pipeline import reports
from twiceshy.features.pipeline.state import Run
from twiceshy.files import editor
from twiceshy.files.editor import Edit
from twiceshy.files.splices import Splice
from twiceshy.hook.project import repository
from twiceshy.store import drives

OUTPUTS = "outputs"
OWN = f"{OUTPUTS}/.pipeline"  # which git ignores
SUBMISSION = f"{OWN}/submission.json"


class DamagedError(TwiceshyError):
    pass


@dataclass(frozen=True)
class Folder:
    root: Path

    @classmethod
    def around(cls, here: Path) -> "Folder":
        """Return the nearest folder at or above `here` that has a run, or else `here`.

        The search stops at the top of the repository.
        """
        here = Path(os.path.realpath(here))
        top = repository(str(here))
        for root in (here, *here.parents):
            if os.path.exists(cls(root).state_file):
                return cls(root)
            if top and root == Path(top[0]):
                break
        return cls(here)

    @property
    def state_file(self) -> Path:
        return self.root / OWN / "state.json"

    def load(self) -> Run | None:
        edit = self._read(self.state_file)
        try:
            return msgspec.json.decode(edit.before, type=Run) if edit.existed else None
        except (msgspec.DecodeError, RecursionError):
            raise DamagedError(
                tr(
                    f"{self.state_file} is damaged. Begin anew with "
                    "`twiceshy full start --again TASK`, which keeps the reports.",
                    f"{self.state_file} 已损坏。"
                    "请用 `twiceshy full start --again 任务` 重新开始，已有的报告会保留。",
                )
            ) from None

    def reports(self, run: Run) -> list[Path]:
        return [self.root / OUTPUTS / name for name in reports.of(run)]

    @contextlib.contextmanager
    def locked(self, name: str = "state", patience: float = 5) -> Iterator[None]:
        ignore = self._read(self.root / OWN / ".gitignore")
        if not ignore.existed:
            editor.apply(None, _holding(ignore, "*\n"), "", "")
        lock = drives.lock(self._read(self.root / OWN / f"{name}.lock").path, reentrant=False)
        try:
            lock.acquire(timeout=patience)
        except Timeout:
            raise TwiceshyError(
                tr(
                    f"Another `twiceshy full` is at work in {self.root}. Wait for it to end.",
                    f"另一个 `twiceshy full` 正在 {self.root} 中运行。请等它结束。",
                )
            ) from None
        try:
            yield
        finally:
            lock.release()

    def plan_start(self, run: Run) -> list[Edit]:
        """Return the edits that start a run.

        Any file with a report's name is moved to `outputs/earlier/`, whoever wrote it.
        """
        found = (self._read(self.root / OUTPUTS / name) for name in reports.NAMES)
        old, shelf = [edit for edit in found if edit.existed], self._shelf()
        return [
            *(self._copy(edit, shelf) for edit in old),
            *(replace(_holding(edit, ""), exists=False) for edit in old),
            self._state(run),
        ]

    def plan_save(self, before: Run, after: Run) -> list[Edit]:
        """Return the edits that save the state and the changed reports.

        The state comes first, since a missing report can be written again from it.
        """
        edits, was, shelf = [self._state(after)], reports.of(before), self._shelf()
        for name, text in reports.of(after).items():
            edit = self._read(self.root / OUTPUTS / name)
            if edit.existed and text == was.get(name):
                continue
            if edit.existed and edit.before.replace("\r\n", "\n") not in (was.get(name), text):
                edits.append(self._copy(edit, shelf))  # somebody has written in it
            edits.append(_holding(edit, text))
        return [edit for edit in edits if edit.changes]

    def _state(self, run: Run) -> Edit:
        text = msgspec.json.format(msgspec.json.encode(run), indent=1).decode() + "\n"
        return editor.plan(self.state_file, lambda _: text, within=self.root)

    def _shelf(self) -> Path:
        stamp = time.strftime("%Y-%m-%d-%H%M%S")
        names = itertools.chain([stamp], (f"{stamp}-{n}" for n in itertools.count(2)))
        shelves = (self.root / OUTPUTS / "earlier" / name for name in names)
        return next(shelf for shelf in shelves if not os.path.lexists(shelf))

    def _copy(self, edit: Edit, shelf: Path) -> Edit:
        copy = _holding(self._read(shelf / edit.path.name), edit.before)
        return replace(copy, encoding=edit.encoding)

    def _read(self, file: Path) -> Edit:
        return editor.read(file, within=self.root)


def _holding(edit: Edit, text: str) -> Edit:
    return edit.then([Splice(0, edit.after, text)])
