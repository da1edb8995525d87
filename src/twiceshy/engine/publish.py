"""Keeping the hook's index in step with the store and the config."""

import contextlib
import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from twiceshy.core import config_files, language
from twiceshy.core.config import Config
from twiceshy.core.lessons import Lesson
from twiceshy.engine import feature
from twiceshy.engine.home import Home
from twiceshy.hook.index import Index, encode
from twiceshy.lessons import index
from twiceshy.store import lessons, messages, projects
from twiceshy.store.database import get_meta


def publish(home: Home, db: sqlite3.Connection) -> None:
    """Let the features catch up with the lessons, and rewrite the index if it would change."""
    features = feature.every()
    for one in features:
        if one.before_publish:
            one.before_publish(home, db)
    # Held from before the store is read, so that an older view never replaces a newer one.
    with home.lock("index"):
        loaded = home.load_config()
        config, limit = loaded.config, config_files.daily_limit(loaded)
        own = project_configs(home, db)
        left = tuple(
            folder
            for one in features
            if one.silenced_folders
            for folder in one.silenced_folders(db, config, own)
        )
        config = replace(config, exclude_projects=config.exclude_projects + left)
        settings = (config, own, limit, language.current())
        parts = [one.index_part(db, config) for one in features if one.index_part]
        stamps = (part.stamp for part in parts)
        stamp = repr((get_meta(db, "store"), state(db), messages.stamp(db), *stamps, settings))
        if _on_disk(home, "stamp") != stamp:
            entries = index.entries(db, config, own, lesson_entries, limit) | {"stamp": stamp}
            for part in parts:
                entries |= part.entries(partial(_on_disk, home))
            home.write(home.index_file, encode(entries))


def lesson_entries(db: sqlite3.Connection, given: Sequence[Lesson]) -> dict[str, Any]:
    """Return the index entries that the features make from these lessons."""
    found: dict[str, Any] = {}
    for one in feature.every():
        if one.lesson_entries:
            found |= one.lesson_entries(db, given)
    return found


def is_published(home: Home) -> bool:
    return _on_disk(home, "stamp") is not None


def state(db: sqlite3.Connection) -> tuple[int, int]:
    return lessons.revision(db), projects.revision(db)


def project_configs(home: Home, db: sqlite3.Connection) -> dict[str, Config]:
    """The settings of each project that has some of its own."""
    roots = {p.id: Path(p.root).expanduser() for p in projects.every(db).values() if p.root}
    return {
        id: home.load_config(root).config
        for id, root in roots.items()
        if any((root / name).is_file() for name in config_files.PROJECT_FILES)
    }


def _on_disk(home: Home, key: str) -> object:
    with (
        contextlib.suppress(OSError, ValueError, EOFError, TypeError),
        contextlib.closing(Index(str(home.index_file))) as on_disk,
    ):
        return on_disk.get(key)
    return None
