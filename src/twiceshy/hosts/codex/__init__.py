"""Codex CLI."""

from twiceshy.hosts.base import Host
from twiceshy.hosts.codex import payload, transcript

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
    agent_variables=("CODEX_THREAD_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"),
    shell_keeps_directory=False,
    after_install=(
        "Start `codex` and trust the twiceshy hooks when it asks (or type /hooks). "
        "Until then Codex skips them without a word."
    ),
    payload_after=payload.after,
    recognises=transcript.recognises,
    reader=transcript.Reader,
    companions=transcript.companions,
)
