"""Keeping the hook's index in step with the store and the config."""

import contextlib
import sqlite3
from dataclasses import replace
from pathlib import Path

from twiceshy.core import config_files, language
from twiceshy.core.config import Config
from twiceshy.engine.home import Home
from twiceshy.features.layouts import neighbour
from twiceshy.features.promotion import queries
from twiceshy.features.sessions import broadcast
from twiceshy.features.skills import skill_index
from twiceshy.hook.index import Index, encode
from twiceshy.lessons import index
from twiceshy.store import lessons, messages, projects
from twiceshy.store.database import get_meta


def publish(home: Home, db: sqlite3.Connection) -> None:
    """Bring shared lessons and our blocks in step, and rewrite the index if it would change."""
    from twiceshy.features.team import receive

    receive.keep_in_step(home, db)
    if queries.may_be_behind(db):
        from twiceshy.features.promotion.sync_blocks import keep_in_step

        keep_in_step(home, db)
    broadcast.announce(home, db)
    # Held from before the store is read, so that an older view never replaces a newer one.
    with home.lock("index"):
        loaded = home.load_config()
        config, limit = loaded.config, config_files.daily_limit(loaded)
        own = project_configs(home, db)
        left = neighbour.stood_down(db, config, own)
        config = replace(config, exclude_projects=config.exclude_projects + left)
        settings = (config, own, limit, language.current())
        skills = skill_index.survey(db, config)
        stamp = repr((get_meta(db, "store"), state(db), messages.stamp(db), skills.stamp, settings))
        if _on_disk(home, "stamp") != stamp:
            entries = index.entries(db, config, own, limit) | {"stamp": stamp}
            entries |= skill_index.entries(db, config, skills, _on_disk(home, skill_index.KEPT))
            home.write(home.index_file, encode(entries))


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
