"""What twiceshy needs to know about an agent program."""

import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Protocol

from twiceshy.core.events import Event, ShellCall, ToolCall
from twiceshy.core.language import Wording
from twiceshy.hosts.instructions import Instructions


class BrokenLineError(Exception):
    """The line is not JSON, or not of the shape that its type promises."""


class UnknownLineError(Exception):
    """The line is of a type that this release has never seen."""


class Reader(Protocol):
    """Turns the lines of one transcript into events, in order."""

    def read(self, line: bytes, offset: int) -> Sequence[Event]:
        """The events that this line completes. Raises one of the two line errors."""

    def state(self) -> bytes:
        """What a later reader needs to carry on: ids and offsets, never a transcript's text."""


@dataclass(frozen=True)
class Host:
    name: str
    title: str
    program: str
    folder_variable: str  # the environment variable that moves the host's folder
    folder_name: str  # its name under the home folder otherwise
    transcript_folders: tuple[str, ...]
    hooks_file: str
    # Each event with its tool matcher. Changing one makes Codex distrust the hook.
    hook_events: Mapping[str, str | None]
    servers_file: Callable[["Host"], Path]  # the user's MCP servers, in JSON or TOML
    servers_key: str
    server_settings: Mapping[str, object]  # what our entry needs there besides its command
    skills_folder: str
    agent_variables: tuple[str, ...]  # set in the environment of a command that its agent runs
    shell_keeps_directory: bool  # a `cd` in one command holds for the next
    after_install: Wording  # what the user must still do
    # The hook event that follows a call, with the fields particular to it, for replay.
    payload_after: Callable[[ShellCall | ToolCall], tuple[str, dict[str, object]] | None]
    recognises: Callable[[bytes], bool]  # is this a line that only this host writes?
    reader: Callable[[Path, bytes], Reader]  # given a transcript and an earlier reader's state
    companions: Callable[[Path], list[Path]]  # a session's other transcripts, such as subagents'
    instructions: Callable[[Path], Instructions]  # given the host's folder
    is_offline_by_default: bool = False  # its sandbox keeps commands off the network

    @property
    def folder(self) -> Path:
        moved = os.environ.get(self.folder_variable)
        return Path(moved).expanduser().absolute() if moved else Path.home() / self.folder_name

    @property
    def is_present(self) -> bool:
        return self.folder.is_dir() or shutil.which(self.program) is not None

    def loading(self) -> dict[str, Any]:
        """The rules that `hook.instructions` follows."""
        folder = {"folder_variable": self.folder_variable, "folder_name": self.folder_name}
        return asdict(self.instructions(self.folder)) | folder
