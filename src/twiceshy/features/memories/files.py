"""Where Claude Code, Codex and Gemini CLI keep their own memories."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from twiceshy.hosts import HOSTS
from twiceshy.hosts.neighbours import parsed

INDEX = "MEMORY.md"
CLAUDE, CODEX, GEMINI = "claude-code", "codex", "gemini"


class MemoryFile(NamedTuple):
    path: Path
    host: str
    transcripts: str = ""  # how the paths of the sessions that may have written it begin
    folder: str = ""  # the project that it is for; if empty, that of those sessions
    is_shared: bool = False  # its host loads it in every project


def every(roots: Sequence[str]) -> list[MemoryFile]:
    """Return the memory files on this machine. `roots` are the checkouts of known projects."""
    return list({one.path: one for one in (*_claude(roots), *_codex(), *_gemini())}.values())


def _claude(roots: Sequence[str]) -> Iterator[MemoryFile]:
    """Its memory is named after a repository's root, and a transcript after any folder in that."""
    own = HOSTS[CLAUDE].folder
    users, projects = _memory_settings(own / "settings.json"), own / "projects"
    if users.get("autoMemoryEnabled") is False:
        return
    if shared := _moved_to(users):
        yield from (MemoryFile(file, CLAUDE, is_shared=True) for file in _markdown(shared))
    named = {re.sub(r"[^A-Za-z0-9]", "-", root): root for root in roots}
    own_ways = set()
    for name, root in named.items():
        # Not the project's settings.json, which comes with a clone and could name any folder.
        local = _memory_settings(Path(root, ".claude", "settings.local.json"))
        if local.get("autoMemoryEnabled") is False:
            own_ways.add(name)
        elif moved := _moved_to(local):
            own_ways.add(name)
            yield from (MemoryFile(x, CLAUDE, str(projects / name), root) for x in _markdown(moved))
    for folder in () if shared else _children(projects):
        for file in () if folder.name in own_ways else _markdown(folder / "memory"):
            root = named.get(folder.name, "")
            yield MemoryFile(file, CLAUDE, str(folder) + ("" if root else os.sep), root)


def _memory_settings(file: Path) -> dict[str, object]:
    text = _text(file)
    return parsed(text) if "autoMemory" in text else {}  # every pass looks, and parsing is slow


def _moved_to(settings: dict[str, object]) -> Path | None:
    named = settings.get("autoMemoryDirectory")
    folder = Path(os.path.expanduser(named)) if isinstance(named, str) else None
    return folder if folder and folder.is_absolute() else None


def _codex() -> Iterator[MemoryFile]:
    """The handbook names a folder for each entry. Only without one is its summary read."""
    own = HOSTS[CODEX].folder
    summaries = (own / name / "memory_summary.md" for name in ("memories_v2", "memories"))
    if file := next(filter(os.path.isfile, (own / "memories" / INDEX, *summaries)), None):
        yield MemoryFile(file, CODEX, is_shared=file.name != INDEX)


def _gemini() -> Iterator[MemoryFile]:
    own = HOSTS[GEMINI].folder
    if os.path.isfile(own / "GEMINI.md"):
        yield MemoryFile(own / "GEMINI.md", GEMINI, is_shared=True)
    for folder in _children(own / "tmp"):
        for file in _markdown(folder / "memory"):
            root = _text(folder / ".project_root").strip()
            yield MemoryFile(file, GEMINI, f"{folder}{os.sep}", root)


def _markdown(folder: Path) -> list[Path]:
    return [one for one in _children(folder) if one.suffix == ".md" and os.path.isfile(one)]


def _children(folder: Path) -> list[Path]:
    with suppress(OSError, ValueError):
        return sorted(folder.iterdir())
    return []


def _text(file: Path) -> str:
    with suppress(OSError):
        return file.read_text("utf-8-sig", "replace") if file.is_file() else ""
    return ""
