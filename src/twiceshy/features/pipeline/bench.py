"""Ties one project's pipeline run to twiceshy's settings, lessons and guards.

Inside a host's sandbox the store is out of reach. The run goes on without it, and its lessons are
stored later.
"""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from twiceshy.core.errors import TwiceshyError, UsageError
from twiceshy.core.language import tr
from twiceshy.detect.safety_gate import Screen
from twiceshy.engine.actor import actor
from twiceshy.engine.decisions import new_lessons
from twiceshy.engine.excluded_projects import why_unwelcome
from twiceshy.engine.home import Home
from twiceshy.engine.reports import views
from twiceshy.engine.reports.views import Json
from twiceshy.features.pipeline import guide, recall
from twiceshy.features.pipeline.folder import Folder
from twiceshy.features.pipeline.state import Run
from twiceshy.files import disk, editor
from twiceshy.files.editor import Edit
from twiceshy.store import journal


class Bench:
    def __init__(self, home: Home, folder: Folder) -> None:
        self.home, self.folder, self.root = home, folder, folder.root
        self.redact = Screen(home.load_config().config.redact_patterns).text
        self._is_private = bool(why_unwelcome(home, folder.root))

    @classmethod
    def around(cls, home: Home, here: Path) -> "Bench":
        return cls(home, Folder.around(here))

    def run(self) -> Run:
        if run := self.folder.load():
            return run
        raise TwiceshyError(
            tr(
                'No pipeline has been started here. Run `twiceshy full start "TASK"`.',
                '这里还没有开始流水线。请运行 `twiceshy full start "任务"`。',
            )
        )

    def save(self, before: Run, after: Run) -> Run:
        """Save the run and its reports, and store its new lessons. The folder must be locked."""
        if self._is_private:
            after = replace(after, mishaps=before.mishaps)
        self.write(self.folder.plan_save(before, after))
        with journal.operation(journal.ITSELF):  # or a bare `undo` would treat them as the user's
            filed = replace(after, filed=self._file_lessons(after))
        self.write(self.folder.plan_save(after, filed))
        return filed

    def write(self, edits: Sequence[Edit]) -> None:
        """Apply the edits without the journal, which a sandbox cannot reach.

        They need no undo, since they never overwrite anyone's own text.
        """
        for edit in edits:
            disk.check_writable(edit.path)
        for edit in edits:
            editor.apply(None, edit, "", "")

    def instructions(self, run: Run, *, is_resuming: bool = True, host: str = "") -> str:
        index = self.home.index_file
        lessons = [] if self._is_private else recall.lessons(index, host or actor(), self.root, run)
        return guide.instructions(run, self.root, lessons, is_resuming=is_resuming)

    def denial(self, commands: Sequence[str]) -> str:
        index = self.home.index_file
        return "" if self._is_private else recall.denial(index, actor(), self.root, commands)

    def status(self, run: Run) -> Json:
        passed = sum(not one.fault for one in run.results)
        return {
            "task": guide.safe(run.task),
            "folder": str(self.root),
            "started": views.timestamp(run.started),
            "stage": run.stage.name.lower(),
            "title": guide.title(run),
            "submissions": run.submissions,
            "claimed": {
                "checklist": run.checklist and run.checklist.score,
                "rounds": run.round_scores,
                "final": run.final_score,
            },
            "checked": {
                "cases": len(run.results),
                "passed": passed,
                "tested_weight": run.tested_share,
            },
            "lessons": {"filed": run.filed, "waiting": self._waiting(run)},
            "reports": [str(file) for file in self.folder.reports(run)],
        }

    def _waiting(self, run: Run) -> int:
        return 0 if self._is_private else len(run.mishaps) - run.filed

    def _file_lessons(self, run: Run) -> int:
        """Store the waiting mishaps as candidate lessons, and return how many are done in all.

        No agent is given a candidate until the user accepts it.
        """
        for number in range(run.filed, run.filed + self._waiting(run)):
            one = run.mishaps[number]
            try:
                new_lessons.reflect(self.home, one.context, one.reflection, one.lesson, self.root)
            except UsageError:  # it holds something that is never stored
                continue
            except (TwiceshyError, OSError):
                return number
        return run.filed + self._waiting(run)
