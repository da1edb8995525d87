"""What twiceshy needs to know about an agent program."""

import contextlib
import os
import shutil
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from twiceshy.core.events import ShellCall, ToolCall
from twiceshy.core.language import Wording
from twiceshy.hosts.instructions import Instructions
from twiceshy.hosts.transcripts import Transcripts

if TYPE_CHECKING:
    from twiceshy.hosts.install_parts import InstallPart
    from twiceshy.hosts.servers import ServerEntry


class Job(NamedTuple):
    """How to start a host on one task, with no person and no permission beyond its settings."""

    arguments: list[str]  # after the program's name
    stdin: str = ""


@dataclass(frozen=True, kw_only=True)
class Host:
    name: str
    title: str
    programs: tuple[str, ...]  # the names that it has on PATH, the usual one first
    tested_version: str  # empty if no test has run it
    folder_variable: str  # the environment variable that moves the host's folder
    folder_name: str  # its name under the home folder otherwise
    variable_moves_home: bool = False  # the variable names the parent of the host's folder
    locate: Callable[[], Path | None] = lambda: None  # finds a folder that is set some other way
    owns_folder: Callable[[Path], bool] = lambda _: True  # if another program may have made it
    transcripts: Transcripts
    hooks: "InstallPart"
    server: "ServerEntry"
    extras: "tuple[InstallPart, ...]" = ()  # other files that the hooks need
    # Every folder from which it loads skills. Ours go into the first of each.
    user_skills: Callable[["Host"], tuple[Path, ...]]
    project_skills: tuple[str, ...]
    instructions: Callable[[Path], Instructions]  # given the host's folder
    job: Callable[[str], Job] | None  # given the task
    agent_variables: tuple[str, ...]  # set in the environment of a command that its agent runs
    shell_keeps_directory: bool  # a `cd` in one command holds for the next
    after_install: Wording  # what the user must still do
    # For replay: the hook event that follows a call, in the terms of `hook.wire`, with only
    # what this host's own payload holds.
    payload_after: Callable[[ShellCall | ToolCall], tuple[str, dict[str, object]] | None]
    is_offline_by_default: bool = False  # its sandbox keeps commands off the network

    @property
    def folder(self) -> Path:
        if moved := os.environ.get(self.folder_variable):
            folder = Path(moved).expanduser().absolute()
            return folder / self.folder_name if self.variable_moves_home else folder
        return self.locate() or Path.home() / self.folder_name

    @property
    def program(self) -> str | None:
        return next(filter(None, map(shutil.which, self.programs)), None)

    @property
    def is_present(self) -> bool:
        return (self.folder.is_dir() and self.owns_folder(self.folder)) or self.program is not None

    def loading(self) -> dict[str, Any]:
        """Return the rules by which this host loads instruction files, for `hook.instructions`."""
        name = self.folder_name
        with contextlib.suppress(ValueError):  # on another drive
            name = os.path.relpath(found, Path.home()) if (found := self.locate()) else name
        folder = {"folder_variable": self.folder_variable, "folder_name": name}
        if self.variable_moves_home:
            folder["below_variable"] = f"/{self.folder_name}"
        return asdict(self.instructions(self.folder)) | folder
