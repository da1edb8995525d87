"""The ways in which an agent comes to have a skill's text in front of it."""

from collections.abc import Sequence

from twiceshy.core.events import Event, Outcome, ShellCall, SkillLoad, ToolCall
from twiceshy.hook import skill_reads
from twiceshy.hosts.tools import SKILL_TOOLS


def in_event(event: Event) -> Sequence[tuple[str, str]]:
    """Each skill's name and its SKILL.md, which is empty if the host gave only a name."""
    if isinstance(event, ShellCall):
        is_read = skill_reads.FILE in event.command and event.outcome is Outcome.OK
        return skill_reads.in_command(event.command) if is_read else ()
    if isinstance(event, ToolCall) and event.tool in SKILL_TOOLS and event.outcome is Outcome.OK:
        return skill_reads.called(event.arguments)
    return skill_reads.at(event.path) if isinstance(event, SkillLoad) else ()
