"""Taking lessons in from an export, into a store that may already have some."""

import contextlib
import hashlib
import os
import sqlite3
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from twiceshy.core.config import Config
from twiceshy.core.errors import UsageError
from twiceshy.core.events import Origin
from twiceshy.core.language import Wording, tr
from twiceshy.detect.safety_gate import Screen
from twiceshy.engine.autonomy import Risk
from twiceshy.engine.forget import tombstone_file
from twiceshy.engine.home import Home
from twiceshy.engine.operation import Rehearsed
from twiceshy.engine.reports.views import Json
from twiceshy.features.transfer import bundle as shape
from twiceshy.features.transfer import validation, zip_reader
from twiceshy.features.transfer.merge import Merger
from twiceshy.lessons.checkouts import Repository, is_present
from twiceshy.lessons.projects import Resolver, project_here
from twiceshy.store import checkouts, projects, skills, tombstones
from twiceshy.store.checkouts import Checkout
from twiceshy.store.database import is_real, transaction
from twiceshy.store.projects import Project
from twiceshy.store.retry import tried_twice
from twiceshy.store.tombstones import Tombstones


def read(home: Home, path: Path) -> shape.Export:
    """All that the path holds, made safe to store."""
    whole, screen = _parsed(path), Screen(home.load_config().config.redact_patterns)
    try:
        entries = [validation.screened(entry, screen) for entry in whole.lessons]
    except ValueError as error:
        field = f"`{error}`" if isinstance(error, validation.InvalidError) else "JSON"
        why = Wording(f"a lesson is not valid ({field})", f"有一条经验的格式不对（{field}）")
        raise zip_reader.refusal(path, why) from None
    return replace(
        whole,
        lessons=entries,
        projects=[_redacted(one, screen) for one in whole.projects],
        proposals=validation.redacted(whole.proposals, screen),
    )


def _parsed(path: Path) -> shape.Export:
    if path.is_file():
        return zip_reader.read(path)
    raise UsageError(
        tr(
            f"{path} is not a file. Name a ZIP file that `twiceshy export` wrote, "
            "or a folder of Markdown lessons.",
            f"{path} 不是文件。请指定由 `twiceshy export` 写出的 ZIP 文件，"
            "或存放 Markdown 经验的文件夹。",
        )
    )


@dataclass
class ImportExport(Rehearsed):
    """Merge an export into the store: all of it or none."""

    whole: shape.Export
    risk, command = Risk.USER_ONLY, "import"

    @tried_twice
    def change(self, home: Home, db: sqlite3.Connection) -> Json:
        config, whole = home.load_config().config, self.whole
        with transaction(db):
            forgotten = tombstone_file.load(home, db)
            merger = Merger(db, config, _take_projects(db, whole.projects, config))
            kept = [entry for entry in whole.lessons if not _was_forgotten(entry, forgotten)]
            report = merger.merge(kept, whole.proposals)
            skills.add_refusals(db, whole.refused_skills)
            tombstones.put(db, whole.forgotten)
        if whole.forgotten and is_real(db):
            tombstone_file.write(home, tombstone_file.load(home, db))
        entries = len(whole.lessons)
        return {"entries": entries, **report, "forgotten": entries - len(kept)}


def _was_forgotten(entry: shape.Entry, forgotten: Tombstones) -> bool:
    """Not by its events: one message can also have taught a lesson that was kept."""
    return any(map(forgotten.has_lesson, [entry.lesson.id, *entry.aliases]))


def _redacted(project: shape.Project, screen: Screen) -> shape.Project:
    own = [replace(one, name=screen.text(one.name)) for one in project.checkouts]
    return replace(project, name=screen.text(project.name), checkouts=own)


def _take_projects(
    db: sqlite3.Connection, came: list[shape.Project], config: Config
) -> dict[str, str]:
    """Record them, and return each one's id here."""
    ids = {one.id: _same_project(db, one) or _unused_id(db, one) for one in came}
    known = {one.id for one in checkouts.every(db)}
    for project in came:
        id = ids[project.id]
        is_met = any(one.project == id for one in checkouts.every(db))
        projects.save(db, Project(id, project.name, ""), project.aliases)
        for one in _records(project, id):
            if one.id not in known and not is_met:
                checkouts.save(db, one)
    # Files are written under a root, and here the same path may be something else.
    resolver = Resolver(db, config.exclude_projects, Screen(config.redact_patterns).folder)
    for id, root in [*((ids[one.id], one.root) for one in came), ("", os.getcwd())]:
        with contextlib.suppress(ValueError, OSError):
            folder = os.path.expanduser(root)
            found = project_here(db, Path(folder)) if os.path.isabs(folder) else None
            if found and found in ([id] if id else ids.values()):
                resolver.of(Origin("", "", folder), folder)
    return ids


def _same_project(db: sqlite3.Connection, project: shape.Project) -> str | None:
    """The project here that is the same repository. A path counts only if nothing better exists."""
    known, came = checkouts.every(db), _records(project, "")
    if same := next((one for one in known if any(one.id == c.id for c in came)), None):
        return same.project
    remotes = [name for name in project.aliases if name.startswith("remote:")]
    if by_remote := projects.known_as(db, remotes):
        return by_remote
    here = {one: now for one in known if is_present(one) and (now := Repository.where(one))}
    if len(copies := {c.project for c, now in here.items() if any(map(now.continues, came))}) == 1:
        return copies.pop()
    by_path = projects.known_as(db, project.aliases)
    if not by_path or (came and any(one.project == by_path for one in known)):
        return None
    return None if remotes and projects.aliases_of(db, by_path, "remote:") else by_path


def _unused_id(db: sqlite3.Connection, project: shape.Project) -> str:
    """Its own, unless another project here has that. The same each time it is imported."""
    if not projects.get(db, project.id) or not (project.aliases or project.checkouts):
        return project.id
    return hashlib.sha256(" ".join([project.id, *project.aliases]).encode()).hexdigest()[:12]


def _records(project: shape.Project, id: str) -> list[Checkout]:
    return [
        Checkout(
            id=one.id,
            project=id,
            name=one.name,
            git="",
            former_git="",
            born=0,
            inode="",
            remote=one.remote or "",
            first_commits=" ".join(one.first_commits),
            own_commit=one.own_commit or "",
        )
        for one in project.checkouts
    ]
