"""The instruction files that Codex loads."""

from pathlib import Path

from twiceshy.hosts.codex import settings
from twiceshy.hosts.instructions import Instructions

USUAL_CAP = 32 * 1024


def described(folder: Path) -> Instructions:
    return Instructions(
        user_files=("AGENTS.override.md", "AGENTS.md"),
        ranks=(("AGENTS.override.md",), ("AGENTS.md",)),
        empty_file_hides=True,
        cap=_cap(folder),
        new_user_files=("AGENTS.md",),
        new_project_files=("AGENTS.md",),
    )


def _cap(folder: Path) -> int:
    cap = settings.read(folder).get("project_doc_max_bytes")
    return max(cap, 1) if isinstance(cap, int) else USUAL_CAP  # its 0 means "load nothing"
