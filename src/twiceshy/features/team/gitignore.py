"""What git is told to ignore in a project's `.twiceshy/`."""

from dataclasses import replace
from pathlib import Path

from twiceshy.engine.actor import USER, actor
from twiceshy.engine.home import Home
from twiceshy.engine.trust import OURS, checkout_of
from twiceshy.files import editor
from twiceshy.files.editor import Edit

_LINES = {"local": ["*"], "hybrid": ["config.local.yaml"], "team-shared": []}


def plan(top: Path, mode: str) -> Edit:
    """Plan the `.gitignore` for a mode. It has no comment, as teammates' languages may differ."""
    unwanted = {line for lines in _LINES.values() for line in lines} - {*_LINES[mode]}

    def changed(text: str) -> str:
        kept = [line for line in text.splitlines() if line.strip() not in unwanted]
        lines = kept + [line for line in _LINES[mode] if line not in kept]
        return text if lines == text.splitlines() else "".join(f"{line}\n" for line in lines)

    edit = editor.plan(top / OURS / ".gitignore", changed, within=top)
    return edit if edit.after or not edit.changes else replace(edit, exists=False)


def follow(home: Home, key: str, here: Path) -> Path | None:
    """Update this project's `.gitignore` after `gitignore.mode` is set. Return it if it changed."""
    top = checkout_of(here) if key == "gitignore.mode" else None
    if actor() != USER or top is None or not (top / OURS).is_dir():
        return None
    edit = plan(top, home.load_config(top).config.gitignore_mode)
    with home.store() as db:
        editor.apply(db, edit, USER, "config")
    return edit.path if edit.changes else None
