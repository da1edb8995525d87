"""Listing the files in a folder that may hold links to anywhere."""

import os
from collections import deque
from pathlib import Path

_SKIPPED_FOLDERS = frozenset({".git", "node_modules"})


def files_under(path: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """The file itself, or a folder's files with these endings, a session before its subagents."""
    if os.path.isfile(path):
        return [path]
    found: list[str] = []
    seen: set[tuple[int, int]] = set()
    folders = deque([str(path)])
    while folders:
        for entry in _entries(folders.popleft(), seen):
            if entry.name.endswith(suffixes) and os.path.isfile(entry):
                found.append(entry.path)
            elif entry.name in _SKIPPED_FOLDERS:
                continue
            elif entry.is_dir(follow_symlinks=False):
                folders.appendleft(entry.path)
            elif entry.is_symlink() and not _leads_up(entry.path):
                folders.append(entry.path)  # last, so that a folder is known by its real name
    return [Path(name) for name in sorted(found)]


def _entries(folder: str, seen: set[tuple[int, int]]) -> list[os.DirEntry[str]]:
    try:
        status = os.stat(folder)
        if (status.st_dev, status.st_ino) in seen:
            return []
        seen.add((status.st_dev, status.st_ino))
        with os.scandir(folder) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except OSError:
        return []


def _leads_up(link: str) -> bool:
    """Return whether a link points to a folder that contains it, such as `/`.

    Following it would widen the search to all of that folder.
    """
    return Path(os.path.realpath(os.path.dirname(link))).is_relative_to(os.path.realpath(link))
