"""Proposals to patch, split or remove a skill."""

import sqlite3

from twiceshy.app.actions.base import Action, Shown
from twiceshy.app.home import Home
from twiceshy.core.language import Wording, tr
from twiceshy.store.proposals import Proposal


def _show(home: Home, db: sqlite3.Connection, proposal: Proposal) -> Shown:
    from twiceshy.app.skills import changing, requests

    request = requests.of_proposal(db, proposal)
    change, name = request.plan(home.load_config().config), request.skill.name
    text = {
        changing.PATCH: tr(f"Patch the skill {name}.", f"修补技能 {name}。"),
        changing.SPLIT: tr(f"Split the skill {name}.", f"拆分技能 {name}。"),
        changing.REMOVE: tr(f"Remove the skill {name}.", f"移除技能 {name}。"),
    }[request.action]
    why = str(request.why).rstrip(".。")
    parts = [tr(f"Why: {why}.", f"原因：{why}。"), *change.notes]
    if not request.skill.is_ours:
        parts.append(tr("twiceshy did not write this skill.", "这个技能不是 twiceshy 写的。"))
    if not change.edits:
        parts.append(tr("Nothing is left to change.", "已经没有需要改动的内容。"))
    return Shown(tr(" ", "").join(parts), change.diff(), text)


def _accept(home: Home, db: sqlite3.Connection, proposal: Proposal) -> None:
    from twiceshy.app.skills import requests

    request = requests.of_proposal(db, proposal)
    requests.carry_out(db, request, request.plan(home.load_config().config))


PATCH = Action(Wording("patch this skill", "修补这个技能"), _show, _accept)
SPLIT = Action(Wording("split this skill", "拆分这个技能"), _show, _accept)
REMOVE = Action(Wording("remove this skill", "移除这个技能"), _show, _accept)
