"""OpenCode, versions 1 and 2."""

from pathlib import Path

from twiceshy.core.events import Outcome, ShellCall, ToolCall
from twiceshy.core.language import Wording
from twiceshy.hosts import plugin
from twiceshy.hosts.base import Host, Job
from twiceshy.hosts.instructions import Instructions
from twiceshy.hosts.opencode import database, folders
from twiceshy.hosts.opencode.storage import Storage
from twiceshy.hosts.own_file import OwnFile
from twiceshy.hosts.servers import ServerEntry


def _instructions(_folder: Path) -> Instructions:
    """Describe OpenCode's instruction files. Only version 1 falls back on Claude Code's."""
    borrows = not database.has_version_2()
    return Instructions(
        user_files=("AGENTS.md", *["~/.claude/CLAUDE.md"] * borrows),
        ranks=(("AGENTS.md",), *[("CLAUDE.md",), ("CONTEXT.md",)] * borrows),
        hides_across_folders=True,
        empty_file_hides=True,
        borrows=borrows,
        new_user_files=("AGENTS.md",),
        new_project_files=("AGENTS.md",),
    )


def _payload_after(call: ShellCall | ToolCall) -> tuple[str, dict[str, object]] | None:
    """Return what our plugin tells the hook after a call."""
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


HOST = Host(
    name="opencode",
    title="OpenCode",
    programs=("opencode", "opencode2"),
    tested_version="2.2.5",
    folder_variable="OPENCODE_CONFIG_DIR",
    folder_name=".config/opencode",
    locate=folders.moved_settings,
    transcripts=Storage(),
    hooks=OwnFile(
        user_file=lambda host: host.folder / "plugins/twiceshy.js",
        project_file=".opencode/plugins/twiceshy.js",
        text=lambda site: plugin.text(site, __name__),
        comment=plugin.COMMENT,
    ),
    server=ServerEntry(
        user_file=folders.settings_file,
        project_file=".opencode/opencode.json",
        route=("mcp",),
        settings={"type": "local"},
        lenient=True,
        command_is_list=True,
    ),
    user_skills=folders.skills,
    project_skills=(".opencode/skills", ".agents/skills", ".claude/skills"),
    instructions=_instructions,
    job=lambda task: Job(["run"], task),
    agent_variables=("OPENCODE", "OPENCODE_PID"),
    shell_keeps_directory=False,
    after_install=Wording(
        "Restart OpenCode, which loads plugins only when it starts.",
        "请重启 OpenCode，它只在启动时加载插件。",
    ),
    payload_after=_payload_after,
)
