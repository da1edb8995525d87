"""Finds a chat's project folder, and whether a person typed, from the files around the chat.

The chat itself records neither.
"""

import hashlib
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath, PureWindowsPath

from msgspec import Struct
from msgspec.json import Decoder

from twiceshy.core.events import UNKNOWN_FOLDERS
from twiceshy.hosts.gemini import settings
from twiceshy.hosts.jsonl import CHUNK, LONGEST_LINE, attempt

_PATH = re.compile(rb'(?<![\w.:/\\])(?:/|[A-Za-z]:\\\\)(?:[^"\\]|\\\\){1,400}')
_MOST_PATHS = 2000


class _Logged(Struct, gc=False):
    message: str = ""


_LOG = Decoder(list[_Logged])


class Project:
    def __init__(self, chat: Path) -> None:
        self._chat = chat
        chats = next((one for one in chat.parents[:2] if one.name == "chats"), chat)
        self._own = chats.parent

    def folder(self, hashed: str) -> str:
        """Return the project's folder, or a placeholder unique to its hash if it is not found.

        Older releases keep only a hash of the folder's path.
        """
        if root := _head(self._own / ".project_root", 4096).decode("utf-8-sig", "replace").strip():
            return root
        for name in self._candidates():
            if hashlib.sha256(name.encode(errors="replace")).hexdigest() == hashed:
                return name
        return f"{UNKNOWN_FOLDERS}/gemini-{''.join(filter(str.isalnum, hashed))[:8]}"

    def is_headless(self, prompt: str) -> bool:
        """Return whether a prompt is missing from the log of what was typed in the terminal.

        For a chat copied without the files around it, nothing is known, so this is False.
        """
        return self._typed is not None and prompt not in self._typed

    @cached_property
    def _typed(self) -> set[str] | None:
        log = _head(self._own / "logs.json", LONGEST_LINE)
        if not log and not _head(self._own / ".project_root", 1):
            return None
        return {one.message.strip() for one in attempt(_LOG, log) or ()}

    def _candidates(self) -> Iterator[str]:
        home = self._own.parent.parent
        yield from settings.keys(home / "projects.json", "projects")
        yield from settings.keys(home / "trustedFolders.json")
        for found in list(dict.fromkeys(_PATH.findall(_head(self._chat, CHUNK))))[:_MOST_PATHS]:
            text = found.decode(errors="replace").replace("\\\\", "\\")
            path = PurePosixPath(text) if text.startswith("/") else PureWindowsPath(text)
            yield from map(str, (path, *path.parents))


def _head(file: Path, most: int) -> bytes:
    try:
        if not file.is_file():
            return b""
        with file.open("rb") as opened:
            return opened.read(most)
    except OSError:
        return b""
