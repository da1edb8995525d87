"""Finds the skills that an event loaded into the agent's context."""

from collections.abc import Sequence

from twiceshy.core.events import Event, Outcome, ShellCall, SkillLoad, ToolCall
from twiceshy.hook import skill_reads
from twiceshy.hosts.tools import SKILL_TOOLS


def in_event(event: Event) -> Sequence[tuple[str, str]]:
    """Return the name and SKILL.md path of each skill loaded. The path is "" if unknown."""
    if isinstance(event, ShellCall):
        is_read = skill_reads.FILE in event.command and event.outcome is Outcome.OK
        return skill_reads.in_command(event.command) if is_read else ()
    if isinstance(event, ToolCall) and event.tool in SKILL_TOOLS and event.outcome is Outcome.OK:
        return skill_reads.called(event.arguments)
    return skill_reads.at(event.path) if isinstance(event, SkillLoad) else ()
