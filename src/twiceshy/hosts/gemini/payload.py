"""What Gemini CLI tells a hook after a command, as `hook.dialects.gemini` understands it."""

from twiceshy.core.events import Outcome, ShellCall, ToolCall


def after(call: ShellCall | ToolCall) -> tuple[str, dict[str, object]] | None:
    # When another tool fails, a hook's context never reaches the model.
    if isinstance(call, ToolCall):
        return None
    given: dict[str, object] = {"tool_name": "Bash", "tool_input": {"command": call.command}}
    if call.outcome is Outcome.OK:
        return "PostToolUse", given | {"tool_response": {"stdout": call.output}}
    if call.outcome in (Outcome.FAILED, Outcome.BLOCKED):
        return "PostToolUse", given | {"error": call.output}
    return None
