"""Turns a Claude Code tool call and its result into an event."""

from twiceshy.core.events import (
    Dialect,
    Event,
    FileEdit,
    Origin,
    Outcome,
    ShellCall,
    SkillLoad,
    ToolCall,
)
from twiceshy.hosts import tools
from twiceshy.hosts.claude_code import rows
from twiceshy.hosts.claude_code.results import shell_result, tool_failure
from twiceshy.hosts.claude_code.rows import Block, Row
from twiceshy.hosts.jsonl import attempt

SHELLS = {"Bash": Dialect.POSIX, "PowerShell": Dialect.POWERSHELL}
EDITORS = frozenset({"Edit", "MultiEdit", "NotebookEdit", "Write"})


def command_of(call: Block) -> str:
    given = attempt(rows.SHELL_INPUT, call.input) if call.name in SHELLS else None
    return given.command if given else ""


def shell_call(
    asked: Row, call: Block, row: Row, result: Block, origin: Origin, at: float
) -> ShellCall | None:
    given = attempt(rows.SHELL_INPUT, call.input)
    if given is None:
        return None
    outcome, exit_code, output = shell_result(text_of(result), bool(result.is_error), row)
    return ShellCall(
        origin=origin,
        id=call.id,
        at=at,
        command=given.command,
        cwd=asked.cwd or origin.folder,
        outcome=outcome,
        output=output,
        exit_code=exit_code,
        batch=_batch(asked),
        dialect=SHELLS[call.name],
        escalated=given.dangerously_disable_sandbox in (True, "true"),
    )


def edit(call: Block, origin: Origin, at: float) -> list[Event]:
    given = attempt(rows.EDIT_INPUT, call.input)
    path = (given.file_path or given.notebook_path) if given else ""
    return [FileEdit(origin=origin, id=call.id, at=at, paths=(path,))] if path else []


def reads_skill(call: Block) -> bool:
    return call.name == "Read" and b'SKILL.md"' in bytes(call.input)


def skill_read(call: Block, origin: Origin, at: float) -> list[Event]:
    given = attempt(rows.EDIT_INPUT, call.input)
    if given is None:
        return []
    return [SkillLoad(origin=origin, id=call.id, at=at, path=given.file_path)]


def tool_outcome(call: Block, row: Row, result: Block) -> tuple[Outcome, str]:
    if result.is_error:
        return tool_failure(text_of(result), row)
    return tools.outcome_of_reply(call.name, lambda: text_of(result))


def tool_call(
    asked: Row, call: Block, outcome: Outcome, output: str, origin: Origin, at: float
) -> ToolCall:
    return ToolCall(
        origin=origin,
        id=call.id,
        at=at,
        tool=call.name,
        arguments=tools.arguments(call.input),
        outcome=outcome,
        output=output,
        batch=_batch(asked),
    )


def text_of(result: Block) -> str:
    return "\n".join(rows.texts(result.content))


def _batch(asked: Row) -> str:
    return (asked.message.id if asked.message else None) or asked.uuid or ""
