"""The state of one pipeline run, and the scores computed from it."""

import math
from collections.abc import Iterable, Mapping
from itertools import pairwise

from msgspec import Struct

from twiceshy.core.language import Wording
from twiceshy.features.pipeline.forms import Audit, Case, Checklist, Item, Pitfalls, Round, Stage

MIN_ITEMS = 10
PASS_MARK = 95
MAX_ROUNDS = 5
SMALL_GAIN = 2
Files = dict[str, str]  # the deliverable: each file's path in the project, and its hash


class Result(Struct, frozen=True):
    case: str
    status: int | None  # None if it never started, or was stopped
    fault: Wording  # empty if it passed
    output: str  # its end, redacted


class Trial(Struct, frozen=True):
    """The results of running every case once."""

    stage: Stage
    at: float
    results: list[Result]


class Refusal(Struct, frozen=True):
    stage: Stage
    submission: int  # its number, from 1
    at: float
    problems: list[Wording]


class Mishap(Struct, frozen=True):
    """Something that went wrong in the run, in the form that `reflect` stores as a lesson."""

    context: str
    reflection: str
    lesson: str


class Run(Struct, frozen=True, kw_only=True):
    task: str
    language: str  # of the reports; a host's shell and its MCP server may differ in locale
    started: float
    stage: Stage = Stage.REQUIREMENTS
    submissions: int = 0
    checklist: Checklist | None = None
    rounds: list[Round] = []
    files: Files = {}  # as the last accepted submission left them
    cases: list[Case] = []
    commands: dict[str, str] = {}  # by case. Shown and compared, and never run from here.
    trials: list[Trial] = []
    pitfalls: Pitfalls | None = None
    changed: list[str] = []  # the files that its fixes touched
    audit: Audit | None = None
    refusals: list[Refusal] = []
    # What this stage's refusals found, kept so that renaming or dropping it does not help:
    owed: list[str] = []  # ids of core cases that failed, or of risks that were left open
    low_audit: tuple[float, Files] | None = None
    mishaps: list[Mishap] = []
    filed: int = 0  # how many of them have become lessons

    @property
    def items(self) -> list[Item]:
        return self.checklist.items if self.checklist else []

    @property
    def round_scores(self) -> list[float]:
        return [self.weighted(one.scores) for one in self.rounds]

    @property
    def gains(self) -> list[float]:
        """Each round's gain in score over the one before. The first round has none."""
        return [round(now - before, 2) for before, now in pairwise(self.round_scores)]

    @property
    def has_levelled_off(self) -> bool:
        return len(self.gains) >= 2 and max(self.gains[-2:]) < SMALL_GAIN

    @property
    def results(self) -> list[Result]:
        return self.trials[-1].results if self.trials else []

    @property
    def failing_items(self) -> set[str]:
        return self._covered(one.case for one in self.results if one.fault)

    @property
    def tested_items(self) -> set[str]:
        return self._covered(one.case for one in self.results) - self.failing_items

    @property
    def tested_share(self) -> float:
        """The percentage of the checklist's weight whose items have cases that all pass."""
        return self.weighted(dict.fromkeys(self.tested_items, 100))

    @property
    def final_score(self) -> float | None:
        """The audit's weighted score, or None before it. An item with a failing case scores 0."""
        if self.audit is None:
            return None
        return self.weighted(self.audit.scores | dict.fromkeys(self.failing_items, 0))

    def weighted(self, scores: Mapping[str, float]) -> float:
        """Return the weighted mean score, rounded down so that 94.996 does not pass for 95."""
        total = math.fsum(item.weight * scores.get(item.id, 0) for item in self.items)
        weight = math.fsum(item.weight for item in self.items) or 1
        return math.floor(total / weight * 100 + 1e-6) / 100

    def _covered(self, cases: Iterable[str]) -> set[str]:
        ids = set(cases)
        return {item for case in self.cases if case.id in ids for item in case.covers}
