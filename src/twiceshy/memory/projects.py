"""Which project a folder belongs to, even when the folder is gone."""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Sequence
from pathlib import Path

from twiceshy.core.events import UNKNOWN_FOLDERS, Origin
from twiceshy.hook import project as folders
from twiceshy.hook.project import PERSONAL, alias, tidy
from twiceshy.store import projects
from twiceshy.store.projects import Project

_HOME_DEPTH = 3  # `/Users/name` or `/c/Users/name`: no project lies this close to the root


def exclusions(patterns: Sequence[str]) -> tuple[str, ...]:
    """The user's patterns as the hook compares them, also by the path that a link leads to."""
    expanded = [os.path.expanduser(pattern) for pattern in patterns]
    real = [os.path.realpath(pattern) for pattern in expanded if os.path.isabs(pattern)]
    unknown = [UNKNOWN_FOLDERS] if patterns else []  # any of those may be an excluded one
    return tuple(dict.fromkeys(map(tidy, expanded + real + unknown)))


class Resolver:
    def __init__(
        self, db: sqlite3.Connection, excluded: Sequence[str], redact: Callable[[str], str]
    ) -> None:
        self._db = db
        self._excluded = exclusions(excluded)
        self._redact = redact
        self._known: dict[tuple[str, str], str | None] = {}

    def of(self, origin: Origin, cwd: str) -> str | None:
        """The project where a session started, or else the one it works in. None if excluded."""
        key = (origin.folder, cwd)
        if key not in self._known:
            self._known[key] = self._resolve(origin, cwd)
        return self._known[key]

    def _resolve(self, origin: Origin, cwd: str) -> str | None:
        start, cwd = _real(origin.folder), _real(cwd)
        if any(folders.is_excluded(folder, self._excluded) for folder in (start, cwd)):
            return None
        project = self._live(start) or self._gone(start, origin) or self._live(cwd)
        return project or PERSONAL

    def _live(self, folder: str) -> str | None:
        found = folders.repository(folder)
        if not found:
            return None
        top, git = found
        url = folders.remote_of(git)
        names = repository_aliases(git, url)
        name = Path(tidy(git)).parent.name if git != f"{top}/.git" else Path(top).name
        return self._register(names, _places(top, folder), name, home_relative(top))

    def _gone(self, folder: str, origin: Origin) -> str | None:
        if not folder or os.path.exists(folder):
            return None
        if not (origin.in_repository or origin.remote) and _is_a_home(folder):
            return None
        siblings = folders.worktree_home(folder)
        names = [folders.remote_alias(origin.remote)] if origin.remote else []
        names += folders.folder_aliases(folder)
        name = (siblings or tidy(folder)).rpartition("/")[2]
        known = projects.known_as(self._db, names)
        places = [*_places(folder), alias("git", f"{tidy(folder)}/.git")]  # should it come back
        return self._register(names[: 1 + bool(origin.remote)], places, name, "", known)

    def _register(
        self, names: list[str], places: list[str], name: str, root: str, known: str | None = None
    ) -> str:
        known = known or projects.known_as(self._db, names)
        id = known or hashlib.sha256(names[0].encode()).hexdigest()[:12]
        projects.save(self._db, Project(id, self._redact(name), root), names + places)
        return id


def project_here(db: sqlite3.Connection, folder: Path) -> str | None:
    """The project of a folder that exists, without recording it; None if it is a new one."""
    found = folders.repository(str(folder.resolve()))
    if not found:
        return PERSONAL
    return projects.known_as(db, repository_aliases(found[1], folders.remote_of(found[1])))


def repository_aliases(git: str, url: str) -> list[str]:
    return [alias("git", tidy(git)), *([folders.remote_alias(url)] if url else [])]


def home_relative(path: str) -> str:
    home = str(Path.home())
    return f"~{path[len(home) :]}" if f"{path}/".startswith(f"{home}/") else path


def _places(*paths: str) -> list[str]:
    names = [*map(tidy, paths), folders.worktree_home(paths[0])]
    return [alias("folder", name) for name in names if name]


def _real(folder: str) -> str:
    return os.path.realpath(folder) if os.path.isdir(folder) else folder


def _is_a_home(folder: str) -> bool:
    parts = tidy(folder).strip("/").split("/")
    return len(parts) <= _HOME_DEPTH and "".join(parts[-2:-1]) in ("", "home", "Users")
