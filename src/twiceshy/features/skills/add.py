"""Putting a new skill where each of the user's hosts loads it."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from twiceshy.core.config import Config
from twiceshy.core.errors import UsageError
from twiceshy.core.language import Wording, tr
from twiceshy.engine.actor import USER, actor
from twiceshy.engine.home import Home
from twiceshy.features.layouts.sync_entries import log_extraction
from twiceshy.features.skills import change_plans, text_patches
from twiceshy.features.skills.change_plans import Change
from twiceshy.features.skills.installed import EXTRACT
from twiceshy.files import editor
from twiceshy.files.splices import Splice
from twiceshy.hosts import HOSTS, skill_document, skill_specification
from twiceshy.hosts.skill_document import FILE_NAME
from twiceshy.lessons.projects import home_relative
from twiceshy.store import journal, layouts, lessons, proposals, skills
from twiceshy.store.proposals import Proposal

ADD = "add skill"  # the kind of proposal, and the journal's action for one that is not generated
_COMMON_FOLDER = ".agents/skills"


class Addition(NamedTuple):
    name: str
    files: dict[str, str]  # the texts by their paths in its folder
    why: Wording
    project: Path | None = None  # the checkout to put it in, instead of the user's folders
    is_generated: bool = False


def folders(project: Path | None) -> list[Path]:
    """A host that also reads another's folder would list a second copy twice."""
    chosen: list[Path] = []
    for host in (one for one in HOSTS.values() if one.is_present):
        own = (
            [project / name for name in host.project_skills] if project else host.user_skills(host)
        )
        if set(own).isdisjoint(chosen):
            chosen += own[:1]
    return chosen or [(project or Path.home()) / _COMMON_FOLDER]


def plan(addition: Addition, config: Config) -> Change:
    name, skill = addition.name, skill_document.parse(addition.files[FILE_NAME])
    if faults := [one.text for one in skill_specification.problems(skill, name) if one.is_invalid]:
        lead = tr(f"{name!r} would not be a valid skill. ", f"{name!r} 不是有效的技能。")
        raise UsageError(lead + faults[0])
    for text in addition.files.values():
        change_plans.check_safe(text, config)
    edits = []
    for folder in (one / name for one in folders(addition.project)):
        for path, text in sorted(addition.files.items(), key=lambda one: one[0] == FILE_NAME):
            edit = editor.read(folder / path, within=addition.project or folder)
            if edit.existed or skill_document.locate(folder):
                raise UsageError(
                    tr(
                        f"{folder} is there already. Choose another name, or change that one with "
                        "`twiceshy skill edit`.",
                        f"{folder} 已存在。请换一个名字，或用 `twiceshy skill edit` 修改它。",
                    )
                )
            edits.append(edit.then([Splice(0, "", text)]))
    action = EXTRACT if addition.is_generated else ADD
    return Change(action, name, text_patches.version_of(skill), change_plans.once_each(edits))


def paths(change: Change) -> list[str]:
    return [str(edit.path) for edit in change.edits if edit.path.name == FILE_NAME]


def submit(home: Home, addition: Addition, shown: Change) -> Proposal | None:
    """For a command. If an agent runs it, returns the proposal that now waits."""
    with home.store() as db, journal.operation(actor()):
        if actor() != USER:
            return propose(db, addition, by=actor())
        carry_out(db, addition, shown)
    return None


def carry_out(db: sqlite3.Connection, addition: Addition, change: Change) -> None:
    """Call it outside any transaction."""
    change_plans.apply(db, change, addition.why)
    _withdraw(db, addition.name)
    skills.note_offer(db, addition.name)
    if addition.is_generated:
        named = str(
            skill_document.parse(addition.files[FILE_NAME]).metadata.get("lessons", "")
        ).split()
        mark_sources(db, addition.name, named, paths(change)[0])


def mark_sources(db: sqlite3.Connection, name: str, ids: Sequence[str], path: str) -> None:
    sources = [lesson.id for id in ids if (lesson := lessons.get(db, id))]
    log_extraction(db, name, sources, path, layouts.INSTALLED)


def propose(db: sqlite3.Connection, addition: Addition, **detail: str) -> Proposal:
    detail |= {
        "name": addition.name,
        "reason": addition.why.en,
        "reason_zh": addition.why.zh,
        "folder": home_relative(str(addition.project or "")),
        "generated": "yes" * addition.is_generated,
        **{f"file {path}": text for path, text in addition.files.items()},
    }
    made = proposals.add(db, ADD, None, **detail)
    _withdraw(db, addition.name, keeping=made.id)
    return made


def _withdraw(db: sqlite3.Connection, name: str, keeping: str = "") -> None:
    for one in proposals.every(db):
        if one.action == ADD and one.detail["name"] == name and one.id != keeping:
            proposals.remove(db, one.id)


def of_proposal(proposal: Proposal) -> Addition:
    detail = proposal.detail
    return Addition(
        detail["name"],
        {key[5:]: text for key, text in detail.items() if key.startswith("file ")},
        Wording(detail["reason"], detail["reason_zh"]),
        Path(detail["folder"]).expanduser() if detail["folder"] else None,
        bool(detail["generated"]),
    )
