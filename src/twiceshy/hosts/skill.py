"""The skill that teaches an agent to use twiceshy. Its text is in `skill.toml`."""

import json
import tomllib
from dataclasses import replace
from importlib import resources

from twiceshy.core.language import CHINESE, ENGLISH, current
from twiceshy.hosts.base import Host
from twiceshy.hosts.own_file import OwnFile
from twiceshy.hosts.pieces import Part, Site

NAME = "twiceshy"


class _Skill(OwnFile):
    part = Part.SKILL

    def is_installed(self, site: Site) -> bool:
        """In either language, since two terminals may differ in their locale."""
        other = replace(self, text=lambda _: text(CHINESE if current() == ENGLISH else ENGLISH))
        return super().is_installed(site) or OwnFile.is_installed(other, site)


def text(language: str = "") -> str:
    """By default in the user's language."""
    language = language or current()
    source = tomllib.loads(resources.files(__package__).joinpath("skill.toml").read_text("utf-8"))
    description = json.dumps(source["description"][language], ensure_ascii=False)
    body = "\n\n".join(section[language].strip() for section in source["section"])
    return f"---\nname: {NAME}\ndescription: {description}\n---\n\n{body}\n"


def piece(host: Host) -> OwnFile:
    return _Skill(
        user_file=lambda host: host.user_skills(host)[0] / NAME / "SKILL.md",
        project_file=f"{host.project_skills[0]}/{NAME}/SKILL.md",
        text=lambda _: text(),
        comment=("<!-- ", " -->"),
    )
