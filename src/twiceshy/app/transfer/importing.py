"""Taking lessons in from an export, into a store that may already have some."""

import contextlib
import os
import sqlite3
from pathlib import Path

from msgspec.structs import replace

from twiceshy.app.actor import USER, refuse_an_agent
from twiceshy.app.forget import forgetting_tombstones
from twiceshy.app.home import Home
from twiceshy.app.publishing import publish
from twiceshy.app.reports.views import Json
from twiceshy.app.transfer import bundle as shape
from twiceshy.app.transfer import unzipping, vetting
from twiceshy.app.transfer.merging import Merger
from twiceshy.core.errors import UsageError
from twiceshy.core.language import Wording, tr
from twiceshy.detect.screening import Screen
from twiceshy.hook import project as folders
from twiceshy.memory.projects import repository_aliases
from twiceshy.store import journal, projects, skills, tombstones
from twiceshy.store.database import transaction
from twiceshy.store.projects import Project
from twiceshy.store.retrying import tried_twice
from twiceshy.store.tombstones import Tombstones


def read(home: Home, path: Path) -> shape.Export:
    """All that the path holds, made safe to store."""
    refuse_an_agent("import")
    whole, screen = _parsed(path), Screen(home.load_config().config.redact_patterns)
    try:
        entries = [vetting.screened(entry, screen) for entry in whole.lessons]
    except ValueError as error:
        field = f"`{error}`" if isinstance(error, vetting.InvalidError) else "JSON"
        why = Wording(f"a lesson is not valid ({field})", f"有一条经验的格式不对（{field}）")
        raise unzipping.refusal(path, why) from None
    return replace(
        whole,
        lessons=entries,
        projects=[replace(one, name=screen.text(one.name)) for one in whole.projects],
        proposals=vetting.redacted(whole.proposals, screen),
    )


def _parsed(path: Path) -> shape.Export:
    if path.is_file():
        return unzipping.read(path)
    raise UsageError(
        tr(
            f"{path} is not a file. Name a ZIP file that `twiceshy export` wrote, "
            "or a folder of Markdown lessons.",
            f"{path} 不是文件。请指定由 `twiceshy export` 写出的 ZIP 文件，"
            "或存放 Markdown 经验的文件夹。",
        )
    )


@tried_twice
def take_in(home: Home, whole: shape.Export, *, dry_run: bool = False) -> Json:
    """All of it or none, as one step that `undo` can reverse."""
    config = home.load_config().config
    with home.rehearsal() if dry_run else home.store() as db:
        with journal.operation(USER), transaction(db):
            forgotten = forgetting_tombstones.load(home, db)
            merger = Merger(db, config, {one.id: _project(db, one) for one in whole.projects})
            kept = [entry for entry in whole.lessons if not _was_forgotten(entry, forgotten)]
            report = merger.merge(kept, whole.proposals)
            skills.add_refusals(db, whole.refused_skills)
            tombstones.put(db, whole.forgotten)
        if not dry_run:
            if whole.forgotten:
                forgetting_tombstones.write(home, forgetting_tombstones.load(home, db))
            publish(home, db)
    entries = len(whole.lessons)
    return {"entries": entries, **report, "forgotten": entries - len(kept), "dry_run": dry_run}


def _was_forgotten(entry: shape.Entry, forgotten: Tombstones) -> bool:
    """Not by its events: one message can also have taught a lesson that was kept."""
    return any(map(forgotten.has_lesson, [entry.lesson.id, *entry.aliases]))


def _project(db: sqlite3.Connection, project: shape.Project) -> str:
    """Its id here."""
    id = projects.known_as(db, project.aliases) or project.id
    root = project.root if _is_checked_out(project) else ""
    projects.save(db, Project(id, project.name, root), project.aliases)
    return id


def _is_checked_out(project: shape.Project) -> bool:
    """Files are written under a root, and here the same path may be something else."""
    root = ""
    with contextlib.suppress(ValueError):
        root = os.path.expanduser(project.root)
    found = folders.repository(root) if os.path.isabs(root) else None
    if not found or found[0] != root:
        return False
    names = repository_aliases(found[1], folders.remote_of(found[1]))
    return not set(names).isdisjoint(project.aliases)
