"""Describe a change to a text as the pieces removed and inserted, without the text around them."""

import difflib
from collections.abc import Iterable
from typing import NamedTuple


class Splice(NamedTuple):
    """One replacement in a text.

    In a sequence, each offset is into the text as the earlier splices left it.
    """

    at: int
    removed: str
    inserted: str


def spliced(text: str, splices: Iterable[Splice]) -> str:
    for at, removed, inserted in splices:
        if at > len(text) or not text.startswith(removed, at):
            raise ValueError(f"the splice at {at} does not fit the text")
        text = text[:at] + inserted + text[at + len(removed) :]
    return text


def narrowed(at: int, removed: str, inserted: str) -> Splice:
    """The same change, without the text that both sides share at their ends."""
    head = _shared_start(removed, inserted)
    removed, inserted = removed[head:], inserted[head:]
    tail = _shared_start(removed[::-1], inserted[::-1])
    return Splice(at + head, removed[: len(removed) - tail], inserted[: len(inserted) - tail])


def between(before: str, after: str) -> list[Splice]:
    """One splice for each run of changed lines."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    splices, at = [], 0
    for kind, i, j, k, m in difflib.SequenceMatcher(None, old, new).get_opcodes():
        inserted = "".join(new[k:m])
        if kind != "equal":
            splices.append(narrowed(at, "".join(old[i:j]), inserted))
        at += len(inserted)
    return splices


def composed(before: str, after: str, splices: Iterable[Splice]) -> list[Splice]:
    """Return the same change as sorted splices that do not overlap, with offsets into `after`."""
    spans: list[tuple[int, int, int]] = []  # start, end, and by how much the text grew there
    for at, removed, inserted in splices:
        end, grown = at + len(removed), len(inserted) - len(removed)
        met = [(at, end, grown), *(span for span in spans if span[1] >= at and span[0] <= end)]
        starts, ends, growths = zip(*met, strict=True)
        spans = [
            *(span for span in spans if span[1] < at),
            (min(starts), max(ends) + grown, sum(growths)),
            *((start + grown, stop + grown, g) for start, stop, g in spans if start > end),
        ]
    found, shift = [], 0
    for start, end, grown in spans:
        found.append(narrowed(start, before[start - shift : end - shift - grown], after[start:end]))
        shift += grown
    return [splice for splice in found if splice.removed or splice.inserted]


def _shared_start(one: str, other: str) -> int:
    differences = (i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))
