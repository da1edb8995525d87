"""Where OpenCode keeps things: in the XDG folders, on macOS and Windows too."""

import contextlib
import os
from pathlib import Path

from twiceshy.hosts.base import Host
from twiceshy.hosts.install_parts import SERVER_NAME


def moved_settings() -> Path | None:
    return _moved("XDG_CONFIG_HOME")


def data() -> Path:
    return _moved("XDG_DATA_HOME") or Path.home() / ".local/share/opencode"


def databases(_: Host) -> list[Path]:
    """Return OpenCode's database files. A preview build has its own, named after its channel."""
    chosen = [data() / name] if (name := os.environ.get("OPENCODE_DB")) else []
    return list(dict.fromkeys([*chosen, data() / "opencode.db", *data().glob("opencode-*.db")]))


def settings_file(host: Host) -> Path:
    """Return the settings file that has our entry, or else the first that exists.

    OpenCode merges `opencode.json` and `opencode.jsonc`.
    """
    files = [host.folder / "opencode.json", host.folder / "opencode.jsonc"]
    present = [file for file in files if os.path.isfile(file)]
    for file in present:
        with contextlib.suppress(OSError):
            if SERVER_NAME.encode() in file.read_bytes():
                return file
    return (present or files)[0]


def skills(host: Host) -> tuple[Path, ...]:
    return host.folder / "skills", Path.home() / ".agents/skills", Path.home() / ".claude/skills"


def _moved(variable: str) -> Path | None:
    base = os.environ.get(variable)
    return Path(base).absolute() / "opencode" if base else None
