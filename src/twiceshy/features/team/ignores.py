"""Carrying `gitignore.mode` into a project, when the user sets it there."""

from pathlib import Path

from twiceshy.engine import trust
from twiceshy.engine.actor import USER, actor
from twiceshy.engine.home import Home
from twiceshy.features.team import gitignore
from twiceshy.files import editor


def follow(home: Home, key: str, here: Path) -> Path | None:
    """The file that changed. A project with no `.twiceshy/` has nothing to ignore yet."""
    top = trust.checkout_of(here) if key == "gitignore.mode" else None
    if actor() != USER or top is None or not (top / trust.OURS).is_dir():
        return None
    edit = gitignore.plan(top, home.load_config(top).config.gitignore_mode)
    with home.store() as db:
        editor.apply(db, edit, USER, "config")
    return edit.path if edit.changes else None
