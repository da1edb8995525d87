"""Lessons as they are shown. Programs rely on these fields: add, but never rename or remove."""

import sqlite3
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from msgspec.structs import replace

from twiceshy.app.actor import USER, actor
from twiceshy.core.language import Wording
from twiceshy.core.lessons import Finding, Kind, Lesson, Status
from twiceshy.hook.project import PERSONAL
from twiceshy.store import deliveries, evidence, projects

Json = dict[str, Any]
WITHHELD = Wording(
    "(Not shown to agents. The user can read it in their own terminal.)",
    "（不向智能体显示。用户可以在自己的终端里查看。）",
)


def timestamp(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def project_names(db: sqlite3.Connection) -> dict[str, str]:
    return {PERSONAL: PERSONAL} | {id: one.name for id, one in projects.every(db).items()}


def of_lessons(db: sqlite3.Connection, lessons: Iterable[Lesson]) -> list[Json]:
    names, is_agent = project_names(db), actor() != USER
    return [
        _of_lesson(db, lesson, names, withheld=is_agent and _is_unsaid(lesson))
        for lesson in lessons
    ]


def _is_unsaid(lesson: Lesson) -> bool:
    """An agent that runs our commands must not read there what the hook keeps from it."""
    its_own = lesson.status is Status.CANDIDATE and lesson.kind is Kind.PREFERENCE
    return lesson.status is not Status.ACTIVE and not its_own


def _of_lesson(
    db: sqlite3.Connection, lesson: Lesson, names: dict[str, str], *, withheld: bool
) -> Json:
    if withheld:
        lesson = replace(lesson, text=WITHHELD, symptom="", cause=Wording(), fix=Wording(), tags=())
    findings = [] if withheld else evidence.of_lesson(db, lesson.id)
    return {
        "id": lesson.id,
        "kind": lesson.kind.value,
        "status": lesson.status.value,
        "tier": lesson.tier.value,
        "scope": lesson.scope.value,
        "projects": [{"id": id, "name": names.get(id, id)} for id in lesson.projects],
        "text": str(lesson.text),
        "symptom": lesson.symptom,
        "cause": str(lesson.cause),
        "fix": str(lesson.fix),
        "reason": str(lesson.reason),
        "tags": list(lesson.tags),
        "count": lesson.count,
        "sessions": lesson.sessions,
        "first_seen": timestamp(lesson.first_seen),
        "last_seen": timestamp(lesson.last_seen),
        "outcomes": {"shown": deliveries.times_shown(db, lesson.id)},
        "evidence": list(map(_of_finding, findings)),
    }


def _of_finding(finding: Finding) -> Json:
    return {
        "host": finding.host,
        "session": finding.session,
        "call_id": finding.call_id,
        "fix_call_id": finding.fix.call_id if finding.fix else None,
        "at": timestamp(finding.at),
        "command": finding.command,
        "error": finding.symptom,
        "fix_command": finding.fix.command if finding.fix else None,
    }
