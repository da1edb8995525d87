"""The skills' part of routine upkeep. It offers each thing once."""

import sqlite3
import time
from dataclasses import replace
from pathlib import Path

from twiceshy.core.config import Config
from twiceshy.core.language import Wording, tr
from twiceshy.core.lessons import Status
from twiceshy.engine import notices, operation
from twiceshy.engine.home import Home
from twiceshy.features.skills import extraction, installed, pitfalls, requests
from twiceshy.features.skills.change_plans import PATCH, Patch
from twiceshy.features.skills.extraction import Candidate
from twiceshy.lessons.tiers import DAY
from twiceshy.store import calls, journal, layouts, lessons, skills, traces
from twiceshy.store.database import get_meta, set_meta

_LOOKED_AT = "calls looked at for skills"
_CLOSED = Wording("that pitfall's lesson no longer holds", "那条注意事项对应的经验已不再成立")


def run(home: Home, db: sqlite3.Connection) -> None:
    config, newest = home.load_config().config, calls.newest(db)
    _look_in(home, db, config, calls.projects(db, int(get_meta(db, _LOOKED_AT) or 0)))
    set_meta(db, _LOOKED_AT, str(newest))
    _drop_closed_pitfalls(home, db, config)
    for skill in installed.generated(db):
        requests.propose_split(db, skill)


def answer_requests(home: Home, db: sqlite3.Connection) -> None:
    """The user who asks for a skill does not wait for tomorrow's upkeep."""
    _look_in(home, db, home.load_config().config, set())


def _look_in(home: Home, db: sqlite3.Connection, config: Config, projects: set[str]) -> None:
    asked = skills.requests(db, only_new=True)
    skills.mark_requests_seen(db)  # first, so that a fault is not met again in every pass
    unanswered = {one.id for one in asked if time.time() - one.at < DAY}
    for found in extraction.candidates(db, config, projects | {one.project for one in asked}):
        request = found.draft.found.procedure.request
        is_asked = request is not None and request in asked
        is_due = is_asked or found.draft.found.project.id in projects
        if is_due and _offer(home, db, found, is_asked=is_asked) and request:
            unanswered.discard(request.id)
    if unanswered:
        notices.tell(
            home,
            tr(
                "No skill was saved: that work has too few steps that worked, or a skill has them "
                "already. `twiceshy skill new` starts one by hand.",
                "没有存成技能：这项工作中成功的步骤太少，或者已有技能包含这些步骤。"
                "可以用 `twiceshy skill new` 手动新建。",
            ),
        )


def _offer(home: Home, db: sqlite3.Connection, found: Candidate, *, is_asked: bool) -> bool:
    if found.refusal:
        if is_asked:
            notices.tell(home, tr("No skill was saved. ", "没有存成技能。") + found.refusal)
        return True
    fresh = {
        lesson: request
        for lesson, request in found.patches.items()
        if not skills.was_offered(db, found.name, lesson or found.draft.name)
    }
    if not (fresh or (found.addition and (is_asked or not skills.was_offered(db, found.name)))):
        return False
    found = replace(found, patches=fresh)
    done, name = extraction.settle(home, db, found, journal.ITSELF), found.name
    must_wait = bool(done["proposals"])
    if must_wait and is_asked:
        how = f"`twiceshy review` ({done['proposals'][0]})"
        notices.tell(home, tr(f"The skill {name} waits in {how}.", f"技能 {name} 待确认：{how}"))
    elif not must_wait and found.addition:
        notices.tell(home, tr(f"Installed the skill {name}.", f"已安装技能 {name}。"))
    return True


def _drop_closed_pitfalls(home: Home, db: sqlite3.Connection, config: Config) -> None:
    for id, path in layouts.extracted(db).items():
        lesson, file = lessons.get(db, id), Path(path).expanduser()
        if not lesson or lesson.status is Status.ACTIVE or not file.exists():
            continue
        skill = installed.named(db, path, Path())
        lines = pitfalls.lines_of(skill.document, traces.said(db, [lesson]))
        if lines and not skills.was_offered(db, skill.name, id, "closed"):
            skills.note_offer(db, skill.name, id, "closed")
            patch = Patch(old=f"{lines[0]}\n")
            request = requests.Request(PATCH, skill, _CLOSED, patch)
            operation.perform(home, db, requests.operation_for(request, config))
