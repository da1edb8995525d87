"""Reading and changing the user's config file."""

import contextlib
import sqlite3
from collections.abc import Sequence
from pathlib import Path

from twiceshy.core import config, config_files
from twiceshy.core.errors import TwiceshyError
from twiceshy.engine.actor import USER, actor
from twiceshy.engine.home import Home
from twiceshy.engine.publish import publish
from twiceshy.engine.reports.views import Json
from twiceshy.files import editor
from twiceshy.files.editor import Edit as Edit
from twiceshy.hook.notes import NOTICE
from twiceshy.hook.project import repository
from twiceshy.store import journal, proposals
from twiceshy.store.database import get_meta, set_meta

_OFFERED = "autonomy offered"


def load_here(home: Home, folder: Path) -> config_files.Loaded:
    found = repository(str(folder.resolve()))
    return home.load_config(Path(found[0]) if found else None)


def current(home: Home, folder: Path) -> Json:
    loaded = load_here(home, folder)
    settings = {
        setting.key: {
            "value": setting.value(loaded.config),
            "text": setting.shown(loaded.config),
            "source": loaded.sources[setting.key],
            "description": str(setting.description),
        }
        for setting in config.SETTINGS
    }
    return {"file": str(home.config_file), "settings": settings, "warnings": list(loaded.warnings)}


def plan_set(home: Home, key: str, value: str) -> Edit:
    return editor.plan(
        home.config_file,
        lambda text: config_files.with_value(text or config_files.template(), key, value),
    )


def plan_items(home: Home, key: str, add: Sequence[str] = (), remove: Sequence[str] = ()) -> Edit:
    return editor.plan(
        home.config_file,
        lambda text: config_files.with_items(
            text or config_files.template(), key, add=add, remove=remove
        ),
    )


def dropped(edit: Edit, key: str) -> list[str]:
    """The items that the edit takes out of a list."""
    kept = config_files.items_in(edit.after, key)
    return [item for item in config_files.items_in(edit.before, key) if item not in kept]


def plan_reset(home: Home, key: str) -> Edit:
    """One key, or all of them if it is empty."""
    if key:
        return editor.plan(home.config_file, lambda text: config_files.without_key(text, key))
    return editor.plan(home.config_file, lambda text: text and config_files.template())


def plan_template(home: Home) -> Edit:
    return editor.plan(home.config_file, lambda text: text or config_files.template())


def change(home: Home, edit: Edit, action: proposals.Action, **detail: str) -> str:
    """Make the edit; or, if an agent asks for it, propose it and return the proposal's id."""
    with home.store() as db, journal.operation(actor()):
        if actor() != USER:
            return proposals.add(db, action, None, by=actor(), **detail).id
        apply(home, db, edit)
    return ""


def may_offer_autonomy(home: Home) -> bool:
    with home.store() as db:
        is_open = home.load_config().sources["autonomy"] == config_files.DEFAULT
        return is_open and actor() == USER and not get_meta(db, _OFFERED)


def choose_autonomy(home: Home, *, auto: bool) -> None:
    with home.store() as db:
        if auto:
            apply(home, db, plan_set(home, "autonomy", "auto"))
        set_meta(db, _OFFERED, "1")


def write_template(home: Home, edit: Edit) -> None:
    with home.store() as db:
        apply(home, db, edit)


def apply(home: Home, db: sqlite3.Connection, edit: Edit) -> None:
    editor.apply(db, edit, actor(), "config")
    if edit.exists and not edit.existed:
        edit.real_path.chmod(0o600)  # its patterns may spell out what they hide
    # Another line of the file may be wrong; the next command that reads it says which.
    with contextlib.suppress(TwiceshyError):
        if not home.load_config().config.notices:
            (home.folder / NOTICE).unlink(missing_ok=True)
        publish(home, db)
