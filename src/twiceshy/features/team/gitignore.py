"""What git is told to ignore in a project's `.twiceshy/`."""

from dataclasses import replace
from pathlib import Path

from twiceshy.engine.trust import OURS
from twiceshy.files import editor
from twiceshy.files.editor import Edit

_LINES = {"local": ["*"], "hybrid": ["config.local.yaml"], "team-shared": []}


def plan(top: Path, mode: str) -> Edit:
    """Any other line stays. There is no comment, whose language would differ between teammates."""
    unwanted = {line for lines in _LINES.values() for line in lines} - {*_LINES[mode]}

    def changed(text: str) -> str:
        kept = [line for line in text.splitlines() if line.strip() not in unwanted]
        lines = kept + [line for line in _LINES[mode] if line not in kept]
        return text if lines == text.splitlines() else "".join(f"{line}\n" for line in lines)

    edit = editor.plan(top / OURS / ".gitignore", changed, within=top)
    return edit if edit.after or not edit.changes else replace(edit, exists=False)
