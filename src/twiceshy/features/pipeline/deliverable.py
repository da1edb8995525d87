"""Hashes the deliverable's files, to tell a real fix from one that is only claimed."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from twiceshy.core.errors import UsageError
from twiceshy.core.language import tr
from twiceshy.features.pipeline.state import Files


def name_in(root: Path, given: str) -> str:
    """Return a path's canonical name, relative to `root` if inside it. It need not exist."""
    path = Path(os.path.realpath(root / os.path.expanduser(given.replace("\0", ""))))
    return path.relative_to(root).as_posix() if path.is_relative_to(root) else str(path)


def snapshot(root: Path, known: Iterable[str], named: Iterable[str]) -> Files:
    """Return each file's hash. A missing `known` file is skipped; a missing `named` one raises."""
    names = {name for name in known if _is_file_in(root, name)}
    for given in named:
        if not _is_file_in(root, given):
            raise UsageError(
                tr(
                    f"{given!r} is not a file in {root}. List the deliverable's files one by one, "
                    "by their paths from there.",
                    f"{given!r} 不是 {root} 中的文件。请逐个列出交付物的文件，路径从那里算起。",
                )
            )
        names.add(name_in(root, given))
    return {name: _hash(root / name) for name in sorted(names)}


def changed(before: Files, after: Files) -> list[str]:
    return sorted(name for name in before | after if before.get(name) != after.get(name))


def _is_file_in(root: Path, given: str) -> bool:
    name = name_in(root, given)
    return not os.path.isabs(name) and os.path.isfile(root / name)


def _hash(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()[:16]
