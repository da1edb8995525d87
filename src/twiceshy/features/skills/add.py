"""Putting a new skill where each of the user's hosts loads it."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from twiceshy.core.config import Config
from twiceshy.core.errors import UsageError
from twiceshy.core.language import Wording, tr
from twiceshy.engine.home import Home
from twiceshy.engine.operation import Operation, Plan
from twiceshy.features.layouts.sync_entries import log_extraction
from twiceshy.features.skills import change_plans, text_patches
from twiceshy.features.skills.change_plans import Change
from twiceshy.features.skills.installed import EXTRACT
from twiceshy.files import editor
from twiceshy.files.splices import Splice
from twiceshy.hosts import HOSTS, skill_document, skill_specification
from twiceshy.hosts.skill_document import FILE_NAME
from twiceshy.lessons.projects import home_relative
from twiceshy.store import layouts, lessons, proposals, skills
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
    """Return one skills folder for each host here, sharing one where a host reads another's."""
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


class AddSkill(Operation[tuple[Addition, Change]]):
    """Install a new skill, whose files are in the detail."""

    action, request = ADD, Wording("add this skill", "添加这个技能")

    @classmethod
    def of(cls, addition: Addition) -> "AddSkill":
        return cls(
            name=addition.name,
            reason=addition.why.en,
            reason_zh=addition.why.zh,
            folder=home_relative(str(addition.project or "")),
            generated="yes" * addition.is_generated,
            **{f"file {path}": text for path, text in addition.files.items()},
        )

    def plan(self, home: Home, db: sqlite3.Connection) -> Plan[tuple[Addition, Change]]:
        detail = self.detail
        new = Addition(
            detail["name"],
            {key[5:]: text for key, text in detail.items() if key.startswith("file ")},
            Wording(detail["reason"], detail["reason_zh"]),
            Path(detail["folder"]).expanduser() if detail["folder"] else None,
            bool(detail["generated"]),
        )
        change = plan(new, home.load_config().config)
        text = tr(f"Install the skill {new.name}.", f"安装技能 {new.name}。")
        return Plan(
            (new, change), tr(f"Why: {new.why}.", f"原因：{new.why}。"), change.diff(), text
        )

    def apply(self, home: Home, db: sqlite3.Connection, work: tuple[Addition, Change]) -> None:
        new, change = work
        change_plans.apply(db, change, new.why)
        withdraw(db, new.name)
        skills.note_offer(db, new.name)
        if new.is_generated:
            named = str(
                skill_document.parse(new.files[FILE_NAME]).metadata.get("lessons", "")
            ).split()
            mark_sources(db, new.name, named, paths(change)[0])

    def propose(self, db: sqlite3.Connection, **asker: str) -> list[str]:
        """Propose the skill, in the place of any older proposal with that name."""
        (id,) = super().propose(db, **asker)
        withdraw(db, self.detail["name"], keeping=id)
        return [id]

    def decline(self, home: Home, db: sqlite3.Connection, proposal: Proposal) -> None:
        skills.note_offer(db, self.detail["name"], is_refused=True)
        super().decline(home, db, proposal)


def mark_sources(db: sqlite3.Connection, name: str, ids: Sequence[str], path: str) -> None:
    sources = [lesson.id for id in ids if (lesson := lessons.get(db, id))]
    log_extraction(db, name, sources, path, layouts.INSTALLED)


def withdraw(db: sqlite3.Connection, name: str, keeping: str = "") -> None:
    """Remove the proposals to add a skill of this name."""
    proposals.remove_where(
        db, lambda one: one.action == ADD and one.detail["name"] == name and one.id != keeping
    )
