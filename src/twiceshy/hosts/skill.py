"""The skill that teaches an agent to use twiceshy. Its text is in `skill.toml`."""

import hashlib
import json
import sqlite3
import tomllib
from dataclasses import replace
from importlib import resources

from twiceshy.core.language import current
from twiceshy.files import editor
from twiceshy.files.editor import Edit
from twiceshy.files.splices import Splice, between
from twiceshy.hosts.base import Host

NAME = "twiceshy"
_INSTALL, _UNINSTALL = "install skill", "uninstall skill"
_SEAL = "\n<!-- twiceshy sha256:"


def text() -> str:
    """In the user's language."""
    source = tomllib.loads(resources.files(__package__).joinpath("skill.toml").read_text("utf-8"))
    description = json.dumps(source["description"][current()], ensure_ascii=False)
    body = "\n\n".join(section[current()].strip() for section in source["section"])
    return _sealed(f"---\nname: {NAME}\ndescription: {description}\n---\n\n{body}\n")


def is_theirs(edit: Edit) -> bool:
    """Has the user written or changed it? The file itself tells, so a lost store does no harm."""
    found = edit.before.replace("\r\n", "\n")  # as git may leave it in a repository of dotfiles
    return edit.existed and found != _sealed(found.rpartition(_SEAL)[0])


def plan_install(host: Host) -> Edit:
    edit = _read(host)
    return edit if is_theirs(edit) else edit.then(between(edit.before, text()))


def plan_uninstall(host: Host, db: sqlite3.Connection | None) -> Edit:
    edit = _read(host)
    if is_theirs(edit) or not edit.existed:
        return edit
    if db is not None:  # the journal knows which folders were made for it
        edit = editor.unwound(db, edit, _INSTALL)
    folders = edit.our_folders or (edit.path.parent,)
    return replace(edit.then([Splice(0, edit.after, "")]), exists=False, our_folders=folders)


def apply_install(db: sqlite3.Connection | None, edit: Edit, actor: str) -> None:
    editor.apply(db, edit, actor, _INSTALL)


def apply_uninstall(db: sqlite3.Connection | None, edit: Edit, actor: str) -> None:
    editor.apply(db, edit, actor, _UNINSTALL)


def _read(host: Host) -> Edit:
    return editor.read(host.folder / host.skills_folder / NAME / "SKILL.md")


def _sealed(body: str) -> str:
    return f"{body}{_SEAL}{hashlib.sha256(body.encode()).hexdigest()[:16]} -->\n"
