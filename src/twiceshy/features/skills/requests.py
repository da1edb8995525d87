"""Who may change a skill at once, and who must ask.

A request is stored as it was made and planned again when it is answered, so it still fits a skill
that has changed meanwhile, or else says why not.
"""

import sqlite3
from pathlib import Path
from typing import NamedTuple

from twiceshy.core.config import Config
from twiceshy.core.language import Wording
from twiceshy.engine.actor import USER, actor
from twiceshy.engine.home import Home
from twiceshy.features.skills import change_plans, installed, marks
from twiceshy.features.skills.change_plans import PATCH, REMOVE, SPLIT, Change, Patch
from twiceshy.features.skills.installed import Skill
from twiceshy.features.skills.sections import MOST_LINES
from twiceshy.hosts.skill import NAME as OWN
from twiceshy.safety.redact import Redactor
from twiceshy.store import journal, proposals, skills
from twiceshy.store.proposals import Proposal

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


def submit(home: Home, request: Request, shown: Change) -> list[Proposal]:
    """For a command. Returns what now waits: the request if an agent made it, or a split."""
    config = home.load_config().config
    request = _redacted(request, config)
    with home.store() as db, journal.operation(actor()):
        if actor() != USER and needs_yes(request, config):
            return [propose(db, request, by=actor())]
        return carry_out(db, request, shown)


def suggest(db: sqlite3.Connection, config: Config, request: Request) -> list[Proposal]:
    """For a change that nobody asked for. Call it outside any transaction."""
    request = _redacted(request, config)
    change = request.plan(config)
    if not change.edits:
        return []
    return [propose(db, request)] if needs_yes(request, config) else carry_out(db, request, change)


def _redacted(request: Request, config: Config) -> Request:
    redactor = Redactor(config.redact_patterns)
    return request._replace(why=request.why.map(lambda text: redactor.redact(text).text))


def needs_yes(request: Request, config: Config) -> bool:
    is_free = config.autonomy == "auto" and not config.extraction_require_confirmation
    return not (is_free and request.skill.is_ours and request.action == PATCH)


def carry_out(db: sqlite3.Connection, request: Request, change: Change) -> list[Proposal]:
    if request.skill.name == OWN and request.action != REMOVE:
        from twiceshy.features.skills import own

        own.apply_checked(db, request.skill, change, request.why)
    else:
        change_plans.apply(db, change, request.why)
    if request.action == REMOVE:
        marks.follow(db, [edit.real_path for edit in change.edits])
        skills.note_offer(db, request.skill.name, is_refused=True)
        for one in proposals.every(db):
            if one.detail.get("skill") == request.skill.address:
                proposals.remove(db, one.id)
    if request.action != PATCH:
        return []
    return propose_split(db, installed.named(db, request.skill.address, Path.home()))


def propose_split(db: sqlite3.Connection, skill: Skill) -> list[Proposal]:
    if not change_plans.plan_split(skill).edits:
        return []
    made = propose(db, Request(SPLIT, skill, TOO_LONG))
    return [made] if proposals.get(db, made.id) else []


def propose(db: sqlite3.Connection, request: Request, **detail: str) -> Proposal:
    patch = request.patch._asdict() if request.action == PATCH else {}
    why = {"reason": request.why.en, "reason_zh": request.why.zh}
    detail |= {"skill": request.skill.address, **why, **patch}
    return proposals.add(db, request.action, None, **detail)


def of_proposal(db: sqlite3.Connection, proposal: Proposal) -> Request:
    detail = proposal.detail
    patch = Patch(**{name: detail[name] for name in Patch._fields if name in detail})
    skill = installed.named(db, detail["skill"], Path.home())
    return Request(proposal.action, skill, Wording(detail["reason"], detail["reason_zh"]), patch)
