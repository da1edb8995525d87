"""Codex CLI."""

from pathlib import Path

from twiceshy.core.events import Outcome, ShellCall, ToolCall
from twiceshy.core.language import Wording
from twiceshy.hosts.base import Host, Job
from twiceshy.hosts.codex import instructions, transcript
from twiceshy.hosts.codex.settings import CodexHooks
from twiceshy.hosts.servers import ServerEntry
from twiceshy.hosts.stream import Lines


def _payload_after(call: ShellCall | ToolCall) -> tuple[str, dict[str, object]] | None:
    """Return what Codex tells a hook after a command, which lacks its exit code and folder."""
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


HOST = Host(
    name="codex",
    title="Codex",
    programs=("codex",),
    tested_version="0.177.3",
    folder_variable="CODEX_HOME",
    folder_name=".codex",
    transcripts=Lines(
        under=("sessions", "archived_sessions"),
        recognises=transcript.recognises,
        reader=transcript.Reader,
        companions=transcript.companions,
        suffixes=(".jsonl", ".jsonl.zst"),  # it can be set to compress old ones
    ),
    hooks=CodexHooks(
        user_file=lambda host: host.folder / "hooks.json",
        project_file=".codex/hooks.json",
        only_keys=frozenset({"description", "hooks"}),
        events={
            "SessionStart": None,
            "SubagentStart": None,
            "UserPromptSubmit": None,
            "PreToolUse": "Bash|apply_patch",
            "PostToolUse": "Bash",
            "SubagentStop": None,
            "Stop": None,
            "SessionEnd": None,
        },
    ),
    server=ServerEntry(
        user_file=lambda host: host.folder / "config.toml",
        project_file=".codex/config.toml",
        route=("mcp_servers",),
        # Codex gives a server only a few standard variables, and those that are listed here.
        settings={"env_vars": ["TWICESHY_OFF"]},
    ),
    user_skills=lambda host: (host.folder / "skills", Path.home() / ".agents/skills"),
    project_skills=(".agents/skills", ".codex/skills"),
    job=lambda task: Job(["exec", "--skip-git-repo-check", "-"], task),
    agent_variables=("CODEX_THREAD_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"),
    shell_keeps_directory=False,
    after_install=(
        Wording(
            "Start `codex` and trust the twiceshy hooks when it asks (or type /hooks). "
            "Until then Codex skips them without a word.",
            "请启动 `codex`，在它询问时信任 twiceshy 的钩子（或输入 /hooks）。"
            "在此之前，Codex 会跳过这些钩子，且不作任何说明。",
        )
    ),
    payload_after=_payload_after,
    instructions=instructions.described,
    is_offline_by_default=True,
)
