"""Moving the long sections of a SKILL.md to files that an agent reads only when it needs them."""

import re
from collections.abc import Callable
from itertools import count

from twiceshy.core.language import tr
from twiceshy.features.skills.text_patches import PITFALLS
from twiceshy.hosts import skill_document
from twiceshy.hosts.skill_document import FILE_NAME, Document, Section

MOST_LINES = 200
_WORTH_MOVING = 15  # lines
_NEEDED_EACH_TIME = ("When to Use", "Procedure", "Verification", "何时使用", "步骤", "验证")


def is_long(skill: Document) -> bool:
    return len(skill.lines) > MOST_LINES


def split(text: str, exists: Callable[[str], bool]) -> dict[str, str]:
    """The texts by their paths in the skill's folder. Empty if there is nothing to move."""
    files: dict[str, str] = {}
    while is_long(skill := skill_document.parse(text)) and (section := _first_to_go(skill)):
        stem = "-".join(re.findall(r"[^\W_]+", section.title.lower()))[:40] or "section"
        names = (f"references/{stem}{f'-{n}' * (n > 1)}.md" for n in count(1))
        name = next(one for one in names if one not in files and not exists(one))
        start, end = skill.offset(section.line), skill.offset(section.last + 1)
        files[name] = text[start:end]
        pointer = tr(f"Read [{name}]({name}).", f"请阅读 [{name}]({name})。")
        text = f"{text[:start]}{'#' * section.level} {section.title}\n\n{pointer}\n{text[end:]}"
    return files and {**files, FILE_NAME: text}


def _first_to_go(skill: Document) -> Section | None:
    """The longest, but the steps themselves go last. A lone title is the whole skill."""
    core = {skill.section(title) for title in (*_NEEDED_EACH_TIME, *PITFALLS)}
    titles = [one for one in skill.sections if one.level == 1]
    movable = [
        one for one in skill.sections if one.last - one.line >= _WORTH_MOVING and [one] != titles
    ]
    return min(movable, key=lambda one: (one in core, one.line - one.last), default=None)
