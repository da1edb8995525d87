"""Turn signs into grades, and grades into a level."""

from typing import NamedTuple

from msgspec import Struct

from twiceshy.core.language import tr
from twiceshy.features.audit.rubric import BASIC, DIMENSIONS, GRADES, MEETS, Dimension, Grade, Need
from twiceshy.features.audit.signs import Found, is_loop


class Evidence(Struct, frozen=True):
    file: str
    line: int
    quote: str


class Advice(Struct, frozen=True):
    to_do: str
    gain: str


class Verdict(Struct, frozen=True):
    grade: Grade
    reason: str  # what is there now
    evidence: list[Evidence]
    advice: Advice | None  # below `meets`

    @property
    def points(self) -> int:
        return GRADES.index(self.grade)


class Partly(Struct, frozen=True):
    level: str
    lacks: list[str]


class Level(NamedTuple):
    reached: str
    partly: Partly | None


def verdicts(found: Found) -> dict[str, Verdict]:
    return {key: _verdict(dimension, found) for key, dimension in DIMENSIONS.items()}


def advice(dimension: Dimension, points: int, found: Found) -> Advice | None:
    if points >= MEETS:
        return None
    needs = [need for need in dimension.meets if not _met(need, found)] or dimension.meets
    return Advice(tr(" ", "").join(str(need.to_do) for need in needs), str(dimension.gain))


def level(grades: dict[str, Verdict], found: Found) -> Level:
    """Return the skill's level, from its grades and the signs found.

    A high enough grade stands in for a missing sign, since a review may have changed the grade.
    """

    def holds(key: str, sign: str) -> bool:
        return grades[key].points >= (BASIC if sign in found else MEETS)

    parts = {
        tr("a place for lessons", "存放经验的地方"): grades["D4"].points >= BASIC,
        tr("a trigger", "触发条件"): grades["D2"].points >= BASIC,
        tr("a merge policy", "合并策略"): holds("D4", "dedupes"),
        tr("reading lessons back", "回读经验"): holds("D5", "recalls"),
    }
    lacks = [name for name, is_there in parts.items() if not is_there]
    shares = "shares" in found and grades["D4"].points >= BASIC
    if not lacks:
        return Level("L3" if shares else "L2", None)
    reached = "L1" if "mends" in found and grades["D3"].points >= BASIC else "L0"
    is_begun = len(lacks) <= len(parts) // 2 or grades["D4"].points >= BASIC
    return Level(reached, Partly("L3" if shares else "L2", lacks) if is_begun else None)


def _verdict(dimension: Dimension, found: Found) -> Verdict:
    rungs = [(dimension.basic,), dimension.meets, dimension.excellent]
    points, signs = 0, list[str]()
    for grade, needs in enumerate(rungs if is_loop(found) else rungs[:BASIC], start=BASIC):
        if all(_met(need, found) for need in needs):
            shown = [sign for need in needs for sign in _met(need, found)]
            points, signs = grade, shown + (signs if grade > MEETS else [])
        elif grade >= MEETS:
            break
    evidence = (Evidence(*found[sign][:3]) for sign in signs)
    return Verdict(
        GRADES[points],
        str(dimension.means[points]),
        list(dict.fromkeys(evidence)),
        advice(dimension, points, found),
    )


def _met(need: Need, found: Found) -> list[str]:
    """Return the signs that meet the need, or none if too few do."""
    shown = [sign for sign in need.signs.split(", ") if sign in found]
    return shown[: need.least] if len(shown) >= need.least else []
