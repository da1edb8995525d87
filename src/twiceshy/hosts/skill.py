"""The skill that teaches an agent to use twiceshy. Its text is in `skill.toml`."""

import json
import tomllib
from importlib import resources

from twiceshy.core.language import current
from twiceshy.hosts.base import Host
from twiceshy.hosts.own_file import OwnFile
from twiceshy.hosts.pieces import Part

NAME = "twiceshy"


class _Skill(OwnFile):
    part = Part.SKILL


def text() -> str:
    """In the user's language."""
    source = tomllib.loads(resources.files(__package__).joinpath("skill.toml").read_text("utf-8"))
    description = json.dumps(source["description"][current()], ensure_ascii=False)
    body = "\n\n".join(section[current()].strip() for section in source["section"])
    return f"---\nname: {NAME}\ndescription: {description}\n---\n\n{body}\n"


def piece(host: Host) -> OwnFile:
    return _Skill(
        user_file=lambda host: host.user_skills(host)[0] / NAME / "SKILL.md",
        project_file=f"{host.project_skills[0]}/{NAME}/SKILL.md",
        text=lambda _: text(),
        comment=("<!-- ", " -->"),
    )
