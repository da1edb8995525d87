"""Finding the steps that several sessions ran around one step, in one order."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from twiceshy.features.skills.workflows.acts import LONGEST_PAUSE, Act, Session

REACH = 12  # steps on each side
MOST_RUNS = 8
MOST_STRAYS = 2  # steps in a row that other runs lack, before the task counts as over
LEAST_STEPS = 3
_HANDING_IN = ("git add", "git commit", "git push")
_SIGNING_OFF = (" comment", " review", " close", " ready")
_ALIKE = 0.6  # of the steps, for a session to count as a run


@dataclass(frozen=True)
class Run:
    session: Session
    steps: Sequence[Act | None]  # one for each step of the procedure, None where it had none

    @property
    def span(self) -> tuple[float, float]:
        times = [act.call.at for act in self.steps if act]
        return min(times), max(times)


@dataclass(frozen=True)
class _Window:
    session: Session
    sides: tuple[list[Act], list[Act]]  # before and after, each from the middle outwards
    middle: Act


def runs_around(key: str, sessions: Sequence[Session]) -> list[Run]:
    """Return the runs around a step. The first is the most typical, and has every step."""
    windows = [found for one in sessions if (found := _window(one, key))]
    windows = sorted(windows, key=lambda one: -one.middle.call.at)[:MOST_RUNS]
    if len(windows) < 2:
        return []
    model = max(windows, key=lambda one: sum(_likeness(one, other) for other in windows))
    others = [one for one in windows if one is not model]
    before, after = (_kept(model, others, side) for side in (0, 1))
    middle: list[Act | None] = [one.middle for one in (model, *others)]
    rows = _without_earlier_work(_without_repeats([*reversed(before), middle, *after]))
    runs = [Run(one.session, [row[at] for row in rows]) for at, one in enumerate((model, *others))]
    least = max(LEAST_STEPS, _ALIKE * len(rows))
    return [run for run in runs if sum(map(bool, run.steps)) >= least]


def _window(session: Session, key: str) -> _Window | None:
    at = max((at for at, act in enumerate(session.steps) if act.key == key), default=None)
    if at is None:
        return None
    middle = session.steps[at]
    sides = session.steps[max(at - REACH, 0) : at][::-1], session.steps[at + 1 : at + 1 + REACH]
    return _Window(session, (_unbroken(middle, sides[0]), _unbroken(middle, sides[1])), middle)


def _unbroken(middle: Act, side: list[Act]) -> list[Act]:
    pauses = (abs(one.call.at - other.call.at) for one, other in pairwise([middle, *side]))
    return side[: next((at for at, pause in enumerate(pauses) if pause > LONGEST_PAUSE), REACH)]


def _likeness(one: _Window, other: _Window) -> float:
    """Score the steps that two windows share, weighting those near the middle most.

    This keeps a run with detours from being chosen as the typical one.
    """
    pairs = () if one is other else zip(one.sides, other.sides, strict=True)
    return sum(1 / (4 + at) for own, theirs in pairs for at in _matched(own, theirs))


def _kept(model: _Window, others: list[_Window], side: int) -> list[list[Act | None]]:
    """Return a row for each step on this side that enough of the runs share.

    The outermost step must be in more than half of the runs, and the others in at least half.
    """
    matches = [_matched(model.sides[side], one.sides[side]) for one in others]
    votes = Counter(at for one in matches for at in one)
    total, rows, sure, strays = len(others) + 1, list[list[Act | None]](), 0, 0
    for at, act in enumerate(model.sides[side]):
        if not votes[at] or 2 * (votes[at] + 1) < total:
            if (strays := strays + 1) > MOST_STRAYS:
                break
            continue
        strays = 0
        rows.append([act, *(one.get(at) for one in matches)])
        ended_another_task = side == 0 and act.key.endswith(_SIGNING_OFF)
        if 2 * (votes[at] + 1) > total and not ended_another_task:
            sure = len(rows)
    return rows[:sure]


def _matched(own: list[Act], theirs: list[Act]) -> dict[int, Act]:
    """Return a longest common subsequence, by each step's place in `own`."""
    longest = [[0] * (len(theirs) + 1) for _ in range(len(own) + 1)]
    for i in reversed(range(len(own))):
        for j in reversed(range(len(theirs))):
            same = longest[i + 1][j + 1] + 1 if own[i].is_like(theirs[j]) else 0
            longest[i][j] = max(same, longest[i + 1][j], longest[i][j + 1])
    found, i, j = {}, 0, 0
    while i < len(own) and j < len(theirs):
        if own[i].is_like(theirs[j]):
            found[i] = theirs[j]
            i, j = i + 1, j + 1
        elif longest[i][j + 1] >= longest[i + 1][j]:
            j += 1
        else:
            i += 1
    return found


def _without_repeats(rows: list[list[Act | None]]) -> list[list[Act | None]]:
    """Drop a step that only some runs did twice, which was a second try."""
    typed = [row[0] and (row[0].words, row[0].folder) for row in rows]
    last = {one: at for at, one in enumerate(typed)}
    return [row for at, row in enumerate(rows) if last[typed[at]] == at or all(row)]


def _without_earlier_work(rows: list[list[Act | None]]) -> list[list[Act | None]]:
    """Drop leading add, commit and push steps if a commit follows: they ended another task."""
    keys = [row[0].key if row[0] else "" for row in rows]
    start = next((at for at, key in enumerate(keys) if key not in _HANDING_IN), 0)
    return rows[start:] if "git commit" in keys[start:] else rows
