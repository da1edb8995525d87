"""Codex CLI."""

from twiceshy.core.language import Wording
from twiceshy.hosts.base import Host
from twiceshy.hosts.codex import instructions, payload, transcript

HOST = Host(
    name="codex",
    title="Codex",
    program="codex",
    folder_variable="CODEX_HOME",
    folder_name=".codex",
    transcript_folders=("sessions", "archived_sessions"),
    hooks_file="hooks.json",
    hook_events={
        "SessionStart": None,
        "SubagentStart": None,
        "UserPromptSubmit": None,
        "PreToolUse": "Bash|apply_patch",
        "PostToolUse": "Bash",
        "SubagentStop": None,
        "Stop": None,
        "SessionEnd": None,
    },
    servers_file=lambda host: host.folder / "config.toml",
    servers_key="mcp_servers",
    # Codex gives a server only a few standard variables, and those that are listed here.
    server_settings={"env_vars": ["TWICESHY_OFF"]},
    skills_folder="skills",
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
    payload_after=payload.after,
    recognises=transcript.recognises,
    reader=transcript.Reader,
    companions=transcript.companions,
    instructions=instructions.described,
    is_offline_by_default=True,
)
