"""Which signs a skill shows. A word counts only where the skill is speaking of its own learning."""

from collections.abc import Sequence

from twiceshy.features.audit import terms, wording
from twiceshy.features.audit.signs import ANCHORS, SIGNS, has
from twiceshy.features.audit.statements import Statement

NEARBY = 8  # lines around an anchor, under the same heading, that speak of the same thing
PLAIN_LENGTH = 70  # characters
_TOPIC = terms.either(terms.LESSON, terms.PLACE, terms.REFLECT, terms.SELF_IMPROVING)
_TOPIC_OF_HEADING = terms.either(_TOPIC, terms.words("learn(?:ing)?", "学习"))
# A description says when to run, and so can state a trigger. It can do nothing else.
_TRIGGERS = tuple(name for name in SIGNS if name.startswith("when "))

Found = dict[str, Statement]


def signs_in(statements: Sequence[Statement]) -> Found:
    """Each sign with the statement that shows it best. Empty if nothing is ever learned."""
    claims = [one for one in statements if one.is_claim]
    body = [one for one in statements if not one.is_claim]
    if any(wording.is_about_school(one.whole) for one in claims):
        body = [one for one in body if has(terms.either(terms.ITSELF, "learned"), one.whole)]
    anchors = [one for one in body if any(_shows(name, one) for name in ANCHORS)]
    if not anchors:
        return {}
    close = {
        (one.file, one.headings, one.line + step)
        for one in anchors
        for step in range(-NEARBY, NEARBY + 1)
    }
    topical = [one for one in body if has(_TOPIC, one.whole)]
    topical += [
        one
        for one in body
        if (one.file, one.headings, one.line) in close
        or has(_TOPIC_OF_HEADING, f"{one.headings} ¶ {one.lead}")
    ]
    is_devoted = bool(claims) and has(_TOPIC, claims[0].affirmed)
    ranks = (anchors, topical, body if is_devoted else [])
    relevant = list(dict.fromkeys(one for rank in ranks for one in sorted(rank, key=_roundabout)))
    found: Found = {}
    for name in SIGNS:
        among = relevant + claims if is_devoted and name in _TRIGGERS else relevant
        if best := next((one for one in among if _shows(name, one)), None):
            found[name] = best
    return found


def is_loop(found: Found) -> bool:
    """Is something kept, and meant to come back? Else "note the lessons" is part of a report."""
    return "keeps" in found and not found.keys().isdisjoint(("place", "later", "every run"))


def _roundabout(statement: Statement) -> int:
    """In a long sentence words meet by chance, and a very short one proves little."""
    return abs(len(statement.whole) - PLAIN_LENGTH) // 30


def _shows(name: str, statement: Statement) -> bool:
    return any(shape.fits(statement) for shape in SIGNS[name])
