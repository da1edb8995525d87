"""Proposals to add, patch, split or remove a skill."""

import sqlite3

from twiceshy.core.language import Wording, tr
from twiceshy.engine.actions.base import Action, Shown, decline
from twiceshy.engine.home import Home
from twiceshy.store import skills
from twiceshy.store.proposals import Proposal


def _show(home: Home, db: sqlite3.Connection, proposal: Proposal) -> Shown:
    from twiceshy.features.skills import change_plans, requests

    request = requests.of_proposal(db, proposal)
    change, name = request.plan(home.load_config().config), request.skill.name
    text = {
        change_plans.PATCH: tr(f"Patch the skill {name}.", f"修补技能 {name}。"),
        change_plans.SPLIT: tr(f"Split the skill {name}.", f"拆分技能 {name}。"),
        change_plans.REMOVE: tr(f"Remove the skill {name}.", f"移除技能 {name}。"),
    }[request.action]
    why = str(request.why).rstrip(".。")
    parts = [tr(f"Why: {why}.", f"原因：{why}。"), *change.notes]
    if not request.skill.is_ours:
        parts.append(tr("twiceshy did not write this skill.", "这个技能不是 twiceshy 写的。"))
    if not change.edits:
        parts.append(tr("Nothing is left to change.", "已经没有需要改动的内容。"))
    return Shown(tr(" ", "").join(parts), change.diff(), text)


def _accept(home: Home, db: sqlite3.Connection, proposal: Proposal) -> None:
    from twiceshy.features.skills import add, requests

    request = requests.of_proposal(db, proposal)
    requests.carry_out(db, request, request.plan(home.load_config().config))
    if source := proposal.detail.get("source"):
        add.mark_sources(db, request.skill.name, [source], str(request.skill.files[0]))


def _show_addition(home: Home, _db: sqlite3.Connection, proposal: Proposal) -> Shown:
    from twiceshy.features.skills import add

    new = add.of_proposal(proposal)
    text = tr(f"Install the skill {new.name}.", f"安装技能 {new.name}。")
    diff = add.plan(new, home.load_config().config).diff()
    return Shown(tr(f"Why: {new.why}.", f"原因：{new.why}。"), diff, text)


def _add(home: Home, db: sqlite3.Connection, proposal: Proposal) -> None:
    from twiceshy.features.skills import add

    new = add.of_proposal(proposal)
    add.carry_out(db, new, add.plan(new, home.load_config().config))


def _refuse_addition(home: Home, db: sqlite3.Connection, proposal: Proposal) -> None:
    skills.note_offer(db, proposal.detail["name"], is_refused=True)
    decline(home, db, proposal)


ADD = Action(Wording("add this skill", "添加这个技能"), _show_addition, _add, _refuse_addition)
PATCH = Action(Wording("patch this skill", "修补这个技能"), _show, _accept)
SPLIT = Action(Wording("split this skill", "拆分这个技能"), _show, _accept)
REMOVE = Action(Wording("remove this skill", "移除这个技能"), _show, _accept)
ACTIONS = {"add skill": ADD, "patch skill": PATCH, "split skill": SPLIT, "remove skill": REMOVE}
