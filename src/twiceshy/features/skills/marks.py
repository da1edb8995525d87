"""A layout marks a lesson as extracted only while its skill has it."""

import sqlite3
from collections.abc import Collection
from pathlib import Path

from twiceshy.core.errors import TwiceshyError
from twiceshy.features.skills import pitfalls
from twiceshy.hosts import skill_document
from twiceshy.store import layouts, lessons, traces


def follow(db: sqlite3.Connection, files: Collection[Path]) -> None:
    """After these files, by their real paths, were removed or had a change undone."""
    for id, path in layouts.extracted(db).items():
        file, known = Path(path).expanduser().resolve(), layouts.extraction_of(db, id)
        if known and file in files:
            state = layouts.INSTALLED if _has(db, file, id) else layouts.REMOVED
            layouts.extract(db, id, known._replace(state=state))


def _has(db: sqlite3.Connection, file: Path, id: str) -> bool:
    try:
        skill, lesson = skill_document.read(file), lessons.get(db, id)
    except (TwiceshyError, OSError):
        return False
    is_source = id in str(skill.metadata.get("lessons", "")).split()
    return is_source or bool(lesson and pitfalls.lines_of(skill, traces.said(db, [lesson])))
