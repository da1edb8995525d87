"""Proposals to change a setting."""

import sqlite3
from dataclasses import replace

from twiceshy.core import config_files
from twiceshy.core.language import Wording, tr
from twiceshy.engine import settings
from twiceshy.engine.actions.base import Action, Shown
from twiceshy.engine.home import Home
from twiceshy.files.editor import Edit
from twiceshy.store.proposals import Proposal


def _edit(home: Home, proposal: Proposal) -> Edit:
    detail = proposal.detail
    if "add" in detail or "remove" in detail:
        add, remove = (
            detail[how].split("\n") if how in detail else () for how in ("add", "remove")
        )
        return settings.plan_items(home, detail["key"], add, remove)
    if proposal.action == "set":
        return settings.plan_set(home, detail["key"], detail["value"])
    return settings.plan_reset(home, detail["key"])


def _show(home: Home, _db: sqlite3.Connection, proposal: Proposal) -> Shown:
    detail = proposal.detail
    signs = {"value": "=", "add": "+", "remove": "-"}
    changes = (f"{sign} {detail[how]}" for how, sign in signs.items() if how in detail)
    text = " ".join([detail["key"], *changes])
    edit = _edit(home, proposal)
    if edit.changes and not edit.existed:  # the rest of a new file is comments
        edit = replace(edit, before=config_files.template())
    return Shown(diff=edit.diff(), text=text or tr("every setting", "所有设置"))


def _apply(home: Home, db: sqlite3.Connection, proposal: Proposal) -> None:
    settings.apply(home, db, _edit(home, proposal))


SET = Action(Wording("set this", "修改这项设置"), _show, _apply)
RESET = Action(Wording("reset this", "恢复默认值"), _show, _apply)
