"""Lessons as they are shown. Programs rely on these fields: add, but never rename or remove."""

import sqlite3
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from twiceshy.core.lessons import Finding, Lesson
from twiceshy.hook.project import PERSONAL
from twiceshy.store import deliveries, evidence, projects

Json = dict[str, Any]


def timestamp(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def project_names(db: sqlite3.Connection) -> dict[str, str]:
    return {PERSONAL: PERSONAL} | {id: one.name for id, one in projects.every(db).items()}


def of_lessons(db: sqlite3.Connection, lessons: Iterable[Lesson]) -> list[Json]:
    names = project_names(db)
    return [
        {
            "id": lesson.id,
            "kind": lesson.kind.value,
            "status": lesson.status.value,
            "tier": lesson.tier.value,
            "scope": lesson.scope.value,
            "projects": [{"id": id, "name": names.get(id, id)} for id in lesson.projects],
            "text": lesson.text,
            "symptom": lesson.symptom,
            "cause": lesson.cause,
            "fix": lesson.fix,
            "reason": lesson.reason,
            "tags": list(lesson.tags),
            "count": lesson.count,
            "sessions": lesson.sessions,
            "first_seen": timestamp(lesson.first_seen),
            "last_seen": timestamp(lesson.last_seen),
            "outcomes": {"shown": deliveries.times_shown(db, lesson.id)},
            "evidence": [_of_finding(one) for one in evidence.of_lesson(db, lesson.id)],
        }
        for lesson in lessons
    ]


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
