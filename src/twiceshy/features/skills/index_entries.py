"""Build the index entries that the hook looks up about skills. `hook.skills` reads them."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from twiceshy.core.config import Config
from twiceshy.core.language import tr
from twiceshy.core.text import tokens
from twiceshy.features.skills import cues, installed, shared_folder, skill_lessons
from twiceshy.features.skills.installed import Skill
from twiceshy.hook.places import ANY
from twiceshy.hook.skill_reads import is_name
from twiceshy.hosts import HOSTS
from twiceshy.lessons.projects import home_relative
from twiceshy.safety import threats


def read(db: sqlite3.Connection, config: Config, tops: Mapping[Path, str]) -> dict[str, Any]:
    skills = [one for one in installed.every(db, tops) if is_name(one.name)]
    names = {*(one.name for one in skills), *(file.parent.name for file in shared_folder.files())}
    found: dict[str, Any] = {f"skill:{name}": _lessons(name, config) for name in names}
    lists: dict[str, list[object]] = defaultdict(list)
    for skill in filter(_may_be_pointed_to, skills if config.skill_hints else ()):
        own, places = cues.of(skill.name, skill.document), _places(db, skill, tops)
        lists["skill signs"] += [*own.steps, *own.errors]
        for host, file in _copies(skill):
            number = len(found)
            text = tr(
                f"[twiceshy] The skill {skill.name} covers this. If it fits, load it first: {file}",
                f"[twiceshy] 技能 {skill.name} 涵盖了这件事。如果合适，请先加载它：{file}",
            )
            found[f"skill pointer:{number}"] = (skill.name, places, file, text, tokens(text))
            lists[f"skill prompts:{host}"].append((number, own.name, own.phrases))
            if own.steps or own.errors:
                lists[f"skill failures:{host}"].append((number, own.steps, own.errors))
    return {**found, **lists}


def _lessons(name: str, config: Config) -> tuple[str, int, list[tuple[str, str, int]]]:
    heading = tr(
        f"[twiceshy] Lessons from earlier runs of the skill {name}:",
        f"[twiceshy] 技能 {name} 以往运行中的经验：",
    )
    lines = []
    for entry in reversed(skill_lessons.kept(name)):  # what does not fit is then the oldest
        if skill_lessons.is_of_lesson(entry):
            lines.append((entry.id, "", 0))
        elif not skill_lessons.objection(entry.text, config):
            text = skill_lessons.plain(entry.text, config)
            lines.append(("", text, tokens(text)))
    return heading, tokens(heading), lines


def _may_be_pointed_to(skill: Skill) -> bool:
    is_manual = skill.document.scalar("disable-model-invocation").lower() == "true"
    description = skill.document.description
    return bool(description) and not is_manual and not threats.scan(f"{skill.name}\n{description}")


def _places(db: sqlite3.Connection, skill: Skill, tops: Mapping[Path, str]) -> tuple[str, ...]:
    """Return the projects where the skill applies. A generated one holds one project's steps."""
    if skill.project:
        return (tops[skill.project],)
    projects = installed.made_for(db, skill)
    return (ANY,) if projects is None else tuple(projects)


def _copies(skill: Skill) -> Iterator[tuple[str, str]]:
    """Yield each host that loads the skill, with a path to its file that suits any checkout."""
    for host in map(HOSTS.__getitem__, skill.hosts):
        top = skill.project
        folders = [top / one for one in host.project_skills] if top else host.user_skills(host)
        file = next(one for one in skill.files if one.parent.parent in folders)
        shown = f"./{file.relative_to(top).as_posix()}" if top else home_relative(str(file))
        yield host.name, shown.replace("\\", "/")
