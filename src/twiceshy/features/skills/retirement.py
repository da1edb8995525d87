"""Proposing to remove a generated skill that is unused, or keeps failing."""

import os
import sqlite3
from contextlib import suppress
from itertools import takewhile

from twiceshy.core.config import Config
from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import Wording
from twiceshy.features.skills import installed, requests, run_queries, shared_folder, skill_lessons
from twiceshy.features.skills.change_plans import PATCH, REMOVE
from twiceshy.features.skills.installed import EXTRACT, Skill
from twiceshy.features.skills.run_queries import Ending
from twiceshy.lessons.tiers import DAY
from twiceshy.store import journal, proposals, skills

FAILURES = 3
CHANCES = 10  # sessions in which it could have been used; a long holiday gives it none
_FAILING = Wording(f"its last {FAILURES} runs failed", f"它最近 {FAILURES} 次运行都失败了")
_CLOSED = Wording("its lesson no longer holds", "对应的经验已不再成立")


def run(db: sqlite3.Connection, config: Config, now: float) -> None:
    for skill in installed.generated(db):
        why, last = _case_against(db, config, skill, now)
        for one in proposals.every(db):
            is_own = one.action == REMOVE and "since" in one.detail
            if is_own and one.detail["skill"] == skill.address and one.detail["reason"] != why.en:
                proposals.remove(db, one.id)
        if why and not skills.was_offered(db, skill.name, REMOVE, why.en, last):
            skills.note_offer(db, skill.name, REMOVE, why.en, last)
            requests.propose(db, requests.Request(REMOVE, skill, why), since=last)
    for file in shared_folder.files():
        with suppress(TwiceshyError):  # another tool's file, or its lock: tomorrow will do
            skill_lessons.keep(db, file.parent.name, [], _CLOSED)


def _case_against(
    db: sqlite3.Connection, config: Config, skill: Skill, now: float
) -> tuple[Wording, str]:
    """With when that began, so that it is put to the user once. A change gives it a new start."""
    entries = journal.entries(db, os.path.realpath(skill.files[0]))
    changes = [one for one in entries if one.action in (EXTRACT, PATCH) and one.stands]
    changed = max((one.at for one in changes), default=now)
    runs = run_queries.of_skill(db, skill.name)
    judged = [one for one in runs if one.at > changed and one.status is not Ending.BLOCKED]
    failing = list(takewhile(lambda one: one.status is Ending.FAILED, reversed(judged)))
    if len(failing) >= FAILURES and len({one.session for one in failing}) > 1:
        return _FAILING, str(int(failing[-1].at))
    chosen = (one.at for one in changes if one.action == EXTRACT or one.actor != journal.ITSELF)
    days, since = config.skill_unused_days, max([*chosen, *(one.at for one in runs)], default=now)
    is_idle = days and now - since > days * DAY
    if is_idle and run_queries.chances(db, since, installed.made_for(db, skill) or ()) >= CHANCES:
        return Wording(f"it has not been used for {days} days", f"它已经 {days} 天没有被用到"), str(
            int(since)
        )
    return Wording(), ""
