"""What Claude Code tells a hook after a call."""

from twiceshy.core.events import Outcome, ShellCall, ToolCall


def after(call: ShellCall | ToolCall) -> tuple[str, dict[str, object]] | None:
    if isinstance(call, ToolCall):
        return _after_tool(call)
    given = {"tool_name": "Bash", "tool_input": {"command": call.command}, "tool_use_id": call.id}
    if call.outcome is Outcome.OK:
        response = {"stdout": call.output, "stderr": ""}
        return "PostToolUse", {**given, "cwd": call.cwd, "tool_response": response}
    if call.outcome is Outcome.FAILED:
        error = f"Exit code {call.exit_code or 1}\n{call.output}"
        return "PostToolUseFailure", {**given, "cwd": call.cwd, "error": error}
    if call.outcome is Outcome.BLOCKED:
        refusal = f"<tool_use_error>{call.output}</tool_use_error>"
        return "PostToolBatch", {
            "cwd": call.cwd,
            "tool_calls": [given | {"tool_response": refusal}],
        }
    return None


def _after_tool(call: ToolCall) -> tuple[str, dict[str, object]] | None:
    given = {"tool_name": call.tool, "tool_input": call.arguments, "tool_use_id": call.id}
    if call.outcome is Outcome.FAILED:
        return "PostToolUseFailure", {**given, "error": call.output}
    if call.outcome is Outcome.BLOCKED:
        refusal = f"<tool_use_error>{call.output}</tool_use_error>"
        return "PostToolBatch", {"tool_calls": [given | {"tool_response": refusal}]}
    return None
