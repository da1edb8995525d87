"""What Codex tells a hook after a command: neither its exit code nor the folder it ran in."""

from twiceshy.core.events import Outcome, ShellCall, ToolCall


def after(call: ShellCall | ToolCall) -> tuple[str, dict[str, object]] | None:
    # When another tool fails, Codex tells no hook.
    if isinstance(call, ToolCall) or call.outcome not in (Outcome.OK, Outcome.FAILED):
        return None
    return "PostToolUse", {
        "cwd": call.origin.folder,
        "tool_name": "Bash",
        "tool_input": {"command": call.command},
        "tool_use_id": call.id,
        "tool_response": call.output,
    }
