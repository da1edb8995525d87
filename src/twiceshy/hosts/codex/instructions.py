"""The instruction files that Codex loads."""

import tomllib
from pathlib import Path

from twiceshy.hosts.instructions import Instructions

USUAL_CAP = 32 * 1024


def described(folder: Path) -> Instructions:
    return Instructions(
        user_files=("AGENTS.override.md", "AGENTS.md"),
        ranks=(("AGENTS.override.md",), ("AGENTS.md",)),
        empty_file_hides=True,
        cap=_cap(folder / "config.toml"),
        new_user_files=("AGENTS.md",),
        new_project_files=("AGENTS.md",),
    )


def _cap(file: Path) -> int:
    try:
        settings = tomllib.loads(file.read_text("utf-8")) if file.is_file() else {}
    except (OSError, ValueError):
        return USUAL_CAP
    cap = settings.get("project_doc_max_bytes")
    return max(cap, 1) if isinstance(cap, int) else USUAL_CAP  # its 0 means "load nothing"
