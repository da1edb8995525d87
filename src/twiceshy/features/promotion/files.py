"""Finds the files that hold our lines.

It searches beyond the recorded ones, since files get renamed, moved and checked out twice.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from twiceshy.core.config import Config
from twiceshy.features.promotion import queries as known
from twiceshy.features.promotion.survey import Survey
from twiceshy.hook.instructions import Disk
from twiceshy.hook.project import is_excluded, repository
from twiceshy.hosts import HOSTS
from twiceshy.lessons.projects import exclusions, home_relative
from twiceshy.store import lessons, projects


def recorded(db: sqlite3.Connection) -> dict[str, int | None]:
    """Return the files that we wrote to, each with the number of folders we made for it.

    The number is None if the file is the user's own.
    """
    named = (record.file for lesson in lessons.promoted(db) for record in lesson.promoted_to)
    return dict.fromkeys(named) | known.files(db)


def others(db: sqlite3.Connection, config: Config, survey: Survey, *, far: bool) -> list[str]:
    """Return the files that have our block but are not recorded.

    It looks in the hosts' user files, in this repository and in those of the recorded files. With
    `far`, it also looks in every known project, and in subfolders.
    """
    own = recorded(db)
    folders = [Path(file).expanduser().parent for file in own]
    with suppress(OSError):  # the current folder may be gone
        folders.append(Path.cwd())
    if far:
        folders += (Path(one.root).expanduser() for one in projects.every(db).values() if one.root)
    tops = {found[0] for one in folders if one.is_dir() and (found := repository(str(one)))}
    excluded = exclusions(config.exclude_projects)
    files = set(_read_in(survey, None, None))
    for top in (Path(one) for one in tops if not is_excluded(one, excluded)):
        for folder in (top, *(survey.subfolders(top) if far else ())):
            files.update(_read_in(survey, folder, top))
    names = (home_relative(str(file)) for file in sorted(files))
    return [name for name in names if name not in own and "twiceshy:begin" in text_of(name)]


def text_of(file: str) -> str:
    return (Disk().read(os.path.expanduser(file)) or b"").decode(errors="replace")


def _read_in(survey: Survey, folder: Path | None, top: Path | None) -> Iterator[Path]:
    """Yield the instruction files that hosts read in this folder, or would if not hidden.

    A symlink that leads out of the repository is skipped.
    """
    for host in HOSTS.values():
        loaded = (Path(path) for path, _, _ in survey.loaded(host, folder))
        for file in (*loaded, *survey.candidates(host, folder)):
            real = Path(os.path.realpath(file))
            if not (top and file.is_relative_to(top)) or real.is_relative_to(top.resolve()):
                yield real
