"""Where OpenClaw keeps things, and what its `openclaw.json` says."""

import os
from pathlib import Path
from typing import Any

from twiceshy.hosts.neighbours import settings_in


def usual_folder() -> Path:
    profile = os.environ.get("OPENCLAW_PROFILE", "").strip()
    is_default = profile.lower() in ("", "default")
    return _home() / (".openclaw" if is_default else f".openclaw-{profile}")


def file(folder: Path) -> Path:
    moved = os.environ.get("OPENCLAW_CONFIG_PATH", "").strip()
    return expanded(moved).absolute() if moved else folder / "openclaw.json"


def read(folder: Path) -> dict[str, Any]:
    return settings_in(file(folder))


def expanded(path: str) -> Path:
    return _home() / path[2:] if path == "~" or path.startswith(("~/", "~\\")) else Path(path)


def _home() -> Path:
    moved = os.environ.get("OPENCLAW_HOME", "").strip()
    return Path(os.path.expanduser(moved)).absolute() if moved else Path.home()
