"""What our plugin tells the hook after a call."""

from twiceshy.core.events import Outcome, ShellCall, ToolCall


def after(call: ShellCall | ToolCall) -> tuple[str, dict[str, object]] | None:
    given: dict[str, object] = {"tool_use_id": call.id}
    if isinstance(call, ToolCall):
        given |= {"tool_name": call.tool, "tool_input": call.arguments}
    else:
        given |= {"tool_name": "Bash", "tool_input": {"command": call.command}, "cwd": call.cwd}
        if call.outcome is Outcome.OK:
            return "PostToolUse", given | {"tool_response": {"stdout": call.output}}
    if call.outcome is Outcome.FAILED:
        return "PostToolUseFailure", given | {"error": call.output}
    return None
