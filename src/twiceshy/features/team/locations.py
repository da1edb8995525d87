"""Where shared files are read and written: a project's checkout, or the team repository."""

import sqlite3
from pathlib import Path
from typing import NamedTuple

from twiceshy.core import git
from twiceshy.core.config import Config
from twiceshy.core.errors import TwiceshyError, UsageError
from twiceshy.core.events import Origin
from twiceshy.core.language import tr
from twiceshy.engine import trust
from twiceshy.engine.home import Home
from twiceshy.features.team import folder
from twiceshy.features.team.repository import Repository
from twiceshy.lessons.projects import Resolver, home_relative, project_here
from twiceshy.safety.redact import Redactor
from twiceshy.store import projects

PROJECT, TEAM = "project", "team"


class Place(NamedTuple):
    project: str  # empty for the team repository
    root: Path  # where `.twiceshy/` is written
    copy: Path | None = None  # what the team repository held when it was last fetched

    @property
    def roots(self) -> list[Path]:
        return [self.root, *filter(None, [self.copy])]

    def files(self, redactor: Redactor) -> list[folder.File]:
        return [file for root in self.roots for file in folder.lessons(root, redactor)]

    def has(self, name: str) -> bool:
        return any((root / name).exists() for root in self.roots)

    def shown(self, path: Path) -> str:
        root = next(root for root in self.roots if path.is_relative_to(root))
        return home_relative(str(path)) if self.project else path.relative_to(root).as_posix()


def repository(home: Home, config: Config) -> Repository | None:
    return Repository(home.folder, config.team_repository) if config.team_repository else None


def of_team(home: Home, config: Config) -> Place | None:
    found = repository(home, config)
    return Place("", found.outbox, found.copy) if found else None


def of_checkout(db: sqlite3.Connection, config: Config, top: Path) -> Place | None:
    """Return a checkout's place, or None if its project is excluded. It records a new project."""
    redactor = Redactor(config.redact_patterns)
    resolver = Resolver(db, config.exclude_projects, lambda name: redactor.redact(name).text)
    project = resolver.of(Origin("", "", str(top)), str(top))
    return Place(project, top) if project else None


def every(home: Home, db: sqlite3.Connection, config: Config, here: Path | None) -> list[Place]:
    """Return every place with shared lessons, trusted or not. The current checkout comes first."""
    known = (Path(one.root).expanduser() for one in projects.every(db).values() if one.root)
    tops = [here and trust.checkout_of(here), *trust.trusted(home.folder), *known]
    shared = (top for top in dict.fromkeys(tops) if top and (top / trust.LESSONS).is_dir())
    found = [Place(id, top) for top in shared if (id := project_here(db, top))]
    return [*found, of_team(home, config) or Place("", Repository(home.folder, "").outbox)]


def destination(home: Home, db: sqlite3.Connection, here: Path, to: str) -> Place:
    config = home.load_config().config
    if to == TEAM:
        if place := of_team(home, config):
            return place
        raise UsageError(
            tr(
                "No team repository is set. Run `twiceshy config set team.repository URL` first.",
                "还没有设置团队仓库。请先运行 `twiceshy config set team.repository URL`。",
            )
        )
    top = trust.required_checkout(here)
    if (place := of_checkout(db, config, top)) is None:
        raise TwiceshyError(
            tr(
                f"{top} is in privacy.exclude_projects, so nothing is shared there.",
                f"{top} 在 privacy.exclude_projects 中，所以不会在那里分享任何内容。",
            )
        )
    is_ignored = git.ask(top, "check-ignore", "--", f"{trust.LESSONS}/any.md") is not None
    if is_ignored or home.load_config(top).config.gitignore_mode == "local":
        raise TwiceshyError(
            tr(
                f"{trust.OURS}/ is kept out of git here, so no teammate would get it. Run "
                "`twiceshy config set gitignore.mode hybrid` here, and check your .gitignore.",
                f"这里的 {trust.OURS}/ 不会进入 git，队友收不到。请在这里运行 "
                "`twiceshy config set gitignore.mode hybrid`，并检查你的 .gitignore。",
            )
        )
    return place
