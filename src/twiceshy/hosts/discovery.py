"""Finding transcripts, and telling which host wrote one."""

import os
from collections import deque
from itertools import islice
from pathlib import Path

from twiceshy.hosts import HOSTS, jsonl
from twiceshy.hosts.base import Host

_SKIPPED_FOLDERS = frozenset({".git", "node_modules"})
# A transcript can open with a long run of bookkeeping rows that other hosts write too.
_SNIFFED_LINES = 200


def history(host: Host) -> list[Path]:
    """Every transcript in the host's own folder."""
    folders = (host.folder / name for name in host.transcript_folders)
    return [path for folder in folders for path in transcripts_under(folder)]


def transcripts_under(path: Path) -> list[Path]:
    """The file itself, or a folder's `*.jsonl` files, a session before its subagents."""
    if os.path.isfile(path):
        return [path]
    found: list[str] = []
    seen: set[tuple[int, int]] = set()
    folders = deque([str(path)])
    while folders:
        for entry in _entries(folders.popleft(), seen):
            if entry.name.endswith(".jsonl") and os.path.isfile(entry):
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
    """A link to a folder above itself, such as `/`, would widen the search to all of that."""
    return Path(os.path.realpath(os.path.dirname(link))).is_relative_to(os.path.realpath(link))


def host_of(path: Path) -> Host | None:
    """None for another program's file, and for one that is unreadable or too short to tell."""
    try:
        with path.open("rb") as file:
            for line, _, _ in islice(jsonl.lines(file), _SNIFFED_LINES):
                for host in HOSTS.values():
                    if line and host.recognises(line):
                        return host
    except OSError:
        return None
    return None
