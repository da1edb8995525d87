"""GitHub Copilot CLI."""

from pathlib import Path

from twiceshy.core.events import Outcome, ShellCall, ToolCall
from twiceshy.core.language import Wording
from twiceshy.hosts.base import Host, Job
from twiceshy.hosts.claude_code import payload
from twiceshy.hosts.copilot import hooks, transcript
from twiceshy.hosts.instructions import Instructions
from twiceshy.hosts.servers import SharedServerEntry
from twiceshy.hosts.stream import Lines


def _instructions(_folder: Path) -> Instructions:
    return Instructions(
        user_files=("copilot-instructions.md",),
        ranks=(("AGENTS.md", ".github/copilot-instructions.md", "CLAUDE.md", "GEMINI.md"),),
        project_rules=".claude/rules",
        follows_imports=True,
        reaches_every_subagent=False,
        new_user_files=("copilot-instructions.md",),
        # It has no file of its own for one person's rules in a project, but reads Claude Code's.
        new_project_files=(
            "AGENTS.md",
            ".github/copilot-instructions.md",
            ".claude/rules/twiceshy.local.md",
        ),
    )


def _payload_after(call: ShellCall | ToolCall) -> tuple[str, dict[str, object]] | None:
    """Return the same hook payload as for Claude Code, except that a refused call fires no hook."""
    return None if call.outcome is Outcome.BLOCKED else payload.after(call)


HOST = Host(
    name="copilot",
    title="Copilot CLI",
    programs=("copilot",),
    tested_version="1.0.102",
    folder_variable="COPILOT_HOME",
    folder_name=".copilot",
    transcripts=Lines(
        under=("session-state",),
        recognises=transcript.recognises,
        reader=transcript.Reader,
        companions=lambda _: [],  # subagents are in their parent's file
    ),
    hooks=hooks.CopilotHooks(
        user_file=lambda host: host.folder / "hooks/twiceshy.json",
        project_file=".github/hooks/twiceshy.json",
        text=hooks.text,
    ),
    server=SharedServerEntry(
        user_file=lambda host: host.folder / "mcp-config.json",
        hidden_file=".github/mcp.json",
        settings={"type": "stdio"},
    ),
    user_skills=lambda host: (host.folder / "skills", Path.home() / ".agents/skills"),
    project_skills=(".github/skills", ".agents/skills", ".claude/skills"),
    job=lambda task: Job(["--silent"], task),
    agent_variables=("COPILOT_CLI", "COPILOT_AGENT_SESSION_ID"),
    shell_keeps_directory=False,
    after_install=Wording(
        "Start a new session. A project's own hooks run only once you have trusted its folder.",
        "请开始一个新会话。项目自己的钩子要在你信任该文件夹之后才会运行。",
    ),
    payload_after=_payload_after,
    instructions=_instructions,
)
