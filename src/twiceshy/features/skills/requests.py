"""The operations that patch, split or remove a skill.

A request is stored as it was made and planned again when it is answered, so it still fits a skill
that has changed meanwhile, or else says why not.
"""

import sqlite3
from pathlib import Path
from typing import ClassVar, NamedTuple

from twiceshy.core.config import Config
from twiceshy.core.language import Wording, tr
from twiceshy.engine.autonomy import Risk
from twiceshy.engine.home import Home
from twiceshy.engine.operation import Operation, Plan, sentences
from twiceshy.engine.reports.views import Json
from twiceshy.features.skills import add, change_plans, installed, pitfalls
from twiceshy.features.skills.change_plans import PATCH, REMOVE, SPLIT, Change, Patch
from twiceshy.features.skills.installed import Skill
from twiceshy.features.skills.text_patches import MOST_LINES
from twiceshy.hosts.skill import NAME as OWN
from twiceshy.safety.redact import Redactor
from twiceshy.store import proposals, skills

TOO_LONG = Wording(f"it had grown past {MOST_LINES} lines", f"它超过了 {MOST_LINES} 行")


class Request(NamedTuple):
    action: str  # PATCH, SPLIT or REMOVE
    skill: Skill
    why: Wording
    patch: Patch = Patch()

    def plan(self, config: Config) -> Change:
        if self.action == PATCH:
            return change_plans.plan_patch(self.skill, self.patch, config)
        if self.action == REMOVE:
            return change_plans.plan_removal(self.skill, config)
        return change_plans.plan_split(self.skill)


def find(home: Home, name: str, here: Path) -> Skill:
    with home.store(create=False) as db:
        return installed.named(db, name, here)


class ChangeSkill(Operation[tuple[Request, Change]]):
    """Change the skill at the address `skill`. The report lists any split that then `waits`."""

    title: ClassVar[Wording]  # with a place for the skill's name

    def plan(self, home: Home, db: sqlite3.Connection) -> Plan[tuple[Request, Change]]:
        detail = self.detail
        patch = Patch(**{name: detail[name] for name in Patch._fields if name in detail})
        skill = installed.named(db, detail["skill"], Path.home())
        request = Request(self.action, skill, Wording(detail["reason"], detail["reason_zh"]), patch)
        change, why = request.plan(home.load_config().config), str(request.why).rstrip(".。")
        note = sentences(
            tr(f"Why: {why}.", f"原因：{why}。"),
            *change.notes,
            not skill.is_ours
            and tr("twiceshy did not write this skill.", "这个技能不是 twiceshy 写的。"),
            not change.edits and tr("Nothing is left to change.", "已经没有需要改动的内容。"),
        )
        text = str(self.title).format(skill.name)
        return Plan((request, change), note, change.diff(), text, is_empty=not change.edits)

    def apply(self, home: Home, db: sqlite3.Connection, work: tuple[Request, Change]) -> Json:
        request, change = work
        if request.skill.name == OWN and request.action != REMOVE:
            from twiceshy.features.skills import own_skill

            own_skill.apply_checked(db, request.skill, change, request.why)
        else:
            change_plans.apply(db, change, request.why)
        if request.action == REMOVE:
            pitfalls.update_marks(db, [edit.real_path for edit in change.edits])
            skills.note_offer(db, request.skill.name, is_refused=True)
            proposals.remove_where(db, lambda one: one.detail.get("skill") == request.skill.address)
        if source := self.detail.get("source"):
            add.mark_sources(db, request.skill.name, [source], str(request.skill.files[0]))
        if request.action != PATCH:
            return {"waits": []}
        return {"waits": propose_split(db, installed.named(db, self.detail["skill"], Path.home()))}


class PatchSkill(ChangeSkill):
    action, request = PATCH, Wording("patch this skill", "修补这个技能")
    title = Wording("Patch the skill {}.", "修补技能 {}。")


class SplitSkill(ChangeSkill):
    action, request = SPLIT, Wording("split this skill", "拆分这个技能")
    title = Wording("Split the skill {}.", "拆分技能 {}。")


class RemoveSkill(ChangeSkill):
    action, request = REMOVE, Wording("remove this skill", "移除这个技能")
    title = Wording("Remove the skill {}.", "移除技能 {}。")


def operation_for(request: Request, config: Config, **detail: str) -> ChangeSkill:
    """Return the operation for a request, with its reason redacted and its risk set."""
    redactor = Redactor(config.redact_patterns)
    why = request.why.map(lambda text: redactor.redact(text).text)
    made = _storable(request._replace(why=why), **detail)
    is_ours = request.skill.is_ours and request.action == PATCH
    if is_ours and not config.extraction_require_confirmation:
        made.risk = Risk.OWN_SKILL
    return made


def _storable(request: Request, **detail: str) -> ChangeSkill:
    kind = {PATCH: PatchSkill, SPLIT: SplitSkill, REMOVE: RemoveSkill}[request.action]
    patch = request.patch._asdict() if request.action == PATCH else {}
    why = {"reason": request.why.en, "reason_zh": request.why.zh}
    return kind(skill=request.skill.address, **why, **patch, **detail)


def propose_split(db: sqlite3.Connection, skill: Skill) -> list[str]:
    """Propose to split a skill that is too long, unless that was declined. Return the ids."""
    if not change_plans.plan_split(skill).edits:
        return []
    made = propose(db, Request(SPLIT, skill, TOO_LONG))
    return [made] if proposals.get(db, made) else []


def propose(db: sqlite3.Connection, request: Request, **detail: str) -> str:
    """Store a request that waits whatever the autonomy, and return its proposal's id."""
    return _storable(request, **detail).propose(db)[0]
