"""The ways in which an agent comes to have a skill's text in front of it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from twiceshy.core.events import Event, Outcome, ShellCall, SkillLoad, ToolCall
from twiceshy.hosts.tools import SKILL_TOOLS

FILE = "SKILL.md"
_READERS = frozenset("bat cat gc get-content head less more nl sed type".split())
_NAME = re.compile(r"\w[\w.-]{0,63}")
_STEPS = re.compile(r"&&|\|\||[;|\n]")
_WORDS = re.compile(r""""([^"]*)"|'([^']*)'|(\S+)""")
_LONGEST_COMMAND = 4000


class Use(NamedTuple):
    skill: str
    path: str  # of its SKILL.md; empty if the host gave only a name


def in_event(event: Event) -> Sequence[Use]:
    if isinstance(event, ShellCall):
        is_read = FILE in event.command and event.outcome is Outcome.OK
        return _in_command(event.command) if is_read else ()
    if isinstance(event, ToolCall) and event.tool in SKILL_TOOLS and event.outcome is Outcome.OK:
        given = event.arguments
        name = given.get("skill") or given.get("name") or given.get("command") or ""
        return _named(name.lstrip("/").rpartition(":")[2], "")  # after a plugin's name
    return _at(event.path) if isinstance(event, SkillLoad) else ()


def _in_command(command: str) -> list[Use]:
    """Only where a program prints the file. To commit, search or write it is not to follow it."""
    if len(command) > _LONGEST_COMMAND or "<<" in command:
        return []
    found = []
    for step in _STEPS.split(command):
        words = ["".join(groups) for groups in _WORDS.findall(step)]
        writes = any(word.startswith((">", "-i", "--in-place")) for word in words)
        if words and words[0].lower() in _READERS and not writes:
            found += [use for word in words[1:] for use in _at(word)]
    return found


def _at(path: str) -> list[Use]:
    *folders, file = path.replace("\\", "/").split("/")
    return _named(folders[-1], path) if folders and file == FILE else []


def _named(name: str, path: str) -> list[Use]:
    return [Use(name, path)] if _NAME.fullmatch(name) else []
