"""Where OpenClaw keeps things, and what its `openclaw.json` says."""

import os
from pathlib import Path
from typing import Any

from twiceshy.core import textfile
from twiceshy.core.errors import TwiceshyError
from twiceshy.files import editor, json5


def usual_folder() -> Path:
    profile = os.environ.get("OPENCLAW_PROFILE", "").strip()
    is_default = profile.lower() in ("", "default")
    return _home() / (".openclaw" if is_default else f".openclaw-{profile}")


def file(folder: Path) -> Path:
    moved = os.environ.get("OPENCLAW_CONFIG_PATH", "").strip()
    return expanded(moved).absolute() if moved else folder / "openclaw.json"


def read(folder: Path) -> object:
    """None if there are none, or they cannot be read."""
    path = file(folder)
    try:
        data = textfile.read_bytes(path, editor.MAX_BYTES)
        return json5.decode(textfile.decode(data, path)[0]) if data else None
    except (TwiceshyError, ValueError, RecursionError):
        return None


def at(value: object, *route: str) -> Any:
    for step in route:
        value = value.get(step) if isinstance(value, dict) else None
    return value


def expanded(path: str) -> Path:
    return _home() / path[2:] if path == "~" or path.startswith(("~/", "~\\")) else Path(path)


def _home() -> Path:
    moved = os.environ.get("OPENCLAW_HOME", "").strip()
    return Path(os.path.expanduser(moved)).absolute() if moved else Path.home()
