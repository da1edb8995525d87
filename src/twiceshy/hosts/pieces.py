"""What `init` puts into a host. A piece is our part of one file."""

import shlex
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import ClassVar

from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import Wording
from twiceshy.files import editor
from twiceshy.files.editor import Edit
from twiceshy.hosts.base import Host

HOOK_LAUNCHER = "twiceshy-hook.sh"
SERVER_LAUNCHER = "twiceshy-mcp.sh"


class Part(StrEnum):
    HOOKS = "hooks"
    PLUGIN = "plugin"
    CONSENT = "consent"
    SERVER = "server"
    SKILL = "skill"


@dataclass(frozen=True)
class Site:
    """A host, as it is set up for every project or for one."""

    host: Host
    data: Path  # our data folder, which holds the launchers
    project: Path | None = None

    def hook_command(self, event: str) -> str:
        # Without `|| true`, a launcher that has gone would block the prompt or the tool.
        return f"{shlex.quote(str(self.data / HOOK_LAUNCHER))} {self.host.name} {event} || true"

    def hook_arguments(self) -> list[str]:
        """For a plugin, which runs them with no shell, followed by the event."""
        return [str(self.data / HOOK_LAUNCHER), self.host.name]

    def server_arguments(self) -> list[str]:
        return [str(self.data / SERVER_LAUNCHER), self.host.name]


@dataclass(frozen=True, kw_only=True)
class Piece:
    part: ClassVar[Part]
    user_file: Callable[[Host], Path]
    project_file: str = ""  # empty if the host reads no such file in a project
    consent: Wording | None = None  # what the user must agree to, by name, before it is written

    def file(self, site: Site) -> Path:
        return site.project / self.project_file if site.project else self.user_file(site.host)

    def plan_install(self, site: Site) -> Edit:
        raise NotImplementedError

    def plan_uninstall(self, site: Site, db: sqlite3.Connection | None) -> Edit:
        """Back to the original bytes where the journal can; otherwise just our part goes."""
        raise NotImplementedError

    def is_theirs(self, edit: Edit) -> bool:
        """Has the user made it their own, so that we leave it alone?"""
        return False

    def obstacle(self, site: Site) -> str | None:
        """Why the host would not use it although it is there, and what to do."""
        return None

    def is_installed(self, site: Site) -> bool:
        try:
            edit = self.plan_install(site)
        except TwiceshyError:
            return False
        return edit.existed and not edit.changes

    def install(self, db: sqlite3.Connection | None, edit: Edit, actor: str) -> None:
        editor.apply(db, edit, actor, f"install {self.part}")

    def uninstall(self, db: sqlite3.Connection | None, edit: Edit, actor: str) -> None:
        """Works without a store, so that a damaged one never keeps the hooks in."""
        editor.apply(db, edit, actor, f"uninstall {self.part}")

    def _read(self, site: Site, limit: int = editor.MAX_BYTES) -> Edit:
        return editor.read(self.file(site), within=site.project, limit=limit)

    def _unwound(self, db: sqlite3.Connection | None, edit: Edit) -> Edit:
        return edit if db is None else editor.unwound(db, edit, f"install {self.part}")
