"""Undo an edit in a file whose other lines have changed since."""

import json
import tomllib
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from twiceshy.files.anchors import Anchor, Lines
from twiceshy.files.splices import Splice, spliced


def of_moved(text: str, detail: dict[str, Any], file: Path) -> list[Splice] | None:
    """Return the splices that undo the edit that the journal's `detail` describes.

    Return None unless every piece is found, and a JSON or TOML file stays sound.
    """
    if detail["after"] is None or len(detail["anchors"]) != len(detail["splices"]):
        return None
    lines, splices = Lines(text), []
    for anchor, (_, removed, length) in zip(detail["anchors"], detail["splices"], strict=True):
        splice = lines.reversal(Anchor(*anchor), removed, length)
        if splice is None:
            return None
        splices.append(splice)
    if any(one.at + len(one.removed) > later.at for one, later in pairwise(splices)):
        return None
    splices.reverse()
    check = {".json": _is_sound_json, ".toml": _is_sound_toml}.get(file.suffix)
    return None if check and not check(text, splices) else splices


def _is_sound_json(text: str, splices: list[Splice]) -> bool:
    """Return whether the spliced text is valid JSON.

    A line's comma depends on the lines after it.
    """
    try:
        json.loads(spliced(text, splices))
    except (ValueError, RecursionError):
        return False
    return True


def _is_sound_toml(text: str, splices: list[Splice]) -> bool:
    """Return whether the spliced text is valid TOML, with no key moved to another table.

    Adding or removing a table heading could move the user's keys.
    """
    try:
        old, new = (set(_keys(tomllib.loads(one))) for one in (text, spliced(text, splices)))
    except (ValueError, RecursionError):
        return False
    return old <= new or new <= old


def _keys(table: dict[str, Any], path: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    for key, value in table.items():
        yield from _keys(value, (*path, key)) if isinstance(value, dict) else [(*path, key)]
