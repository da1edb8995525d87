"""OpenClaw."""

from pathlib import Path

from twiceshy.core.events import Outcome, ShellCall, ToolCall
from twiceshy.core.language import Wording
from twiceshy.hosts.base import Host, Job
from twiceshy.hosts.openclaw import install_parts, instructions, settings
from twiceshy.hosts.openclaw.storage import Storage


def _payload_after(call: ShellCall | ToolCall) -> tuple[str, dict[str, object]] | None:
    """Return what our plugin tells the hook after a call."""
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


HOST = Host(
    name="openclaw",
    title="OpenClaw",
    programs=("openclaw",),
    tested_version="2026.9.6",
    folder_variable="OPENCLAW_STATE_DIR",
    folder_name=".openclaw",
    locate=settings.usual_folder,
    transcripts=Storage(),
    hooks=install_parts.MANIFEST,
    extras=(install_parts.CODE, install_parts.ENTRY, install_parts.CONSENT),
    server=install_parts.SERVER,
    user_skills=lambda host: (host.folder / "skills", Path.home() / ".agents/skills"),
    project_skills=(".agents/skills", "skills"),
    instructions=instructions.described,
    # Only `agent exec` works in a given folder, gateway or not, but it runs no plugin's hooks.
    job=lambda task: Job(["agent", "exec", "--message-file", "-"], task),
    agent_variables=("OPENCLAW_SHELL",),
    shell_keeps_directory=False,
    after_install=Wording(
        "Run `openclaw gateway restart`, so that it loads the plugin.",
        "请运行 `openclaw gateway restart`，让它加载插件。",
    ),
    payload_after=_payload_after,
)
