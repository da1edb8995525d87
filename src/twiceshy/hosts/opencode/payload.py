"""What our plugin tells the hook after a call."""

from twiceshy.core.events import Outcome, ShellCall, ToolCall


def after(call: ShellCall | ToolCall) -> tuple[str, dict[str, object]] | None:
    if isinstance(call, ToolCall):
        failure = {"tool_name": call.tool, "tool_input": call.arguments, "error": call.output}
        return ("PostToolUseFailure", {**failure}) if call.outcome is Outcome.FAILED else None
    if call.exit_code is None:
        return None
    failed = f"Exit code {call.exit_code}\n{call.output}"
    return "PostToolUse", {
        "cwd": call.cwd,
        "tool_name": "Bash",
        "tool_input": {"command": call.command},
        "tool_response": failed if call.exit_code else {"stdout": call.output},
    }
