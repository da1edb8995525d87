"""Claude Code."""

import os
from pathlib import Path

from twiceshy.core.language import Wording
from twiceshy.hosts.base import Host
from twiceshy.hosts.claude_code import instructions, payload, transcript


def _state_file(host: Host) -> Path:
    if os.path.exists(older := host.folder / ".config.json"):
        return older
    return (host.folder if os.environ.get(host.folder_variable) else Path.home()) / ".claude.json"


HOST = Host(
    name="claude-code",
    title="Claude Code",
    program="claude",
    folder_variable="CLAUDE_CONFIG_DIR",
    folder_name=".claude",
    transcript_folders=("projects",),
    hooks_file="settings.json",
    hook_events={
        "SessionStart": None,
        "SubagentStart": None,
        "UserPromptSubmit": None,
        "PreToolUse": "Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit",
        "PostToolUse": "Bash|PowerShell",
        "PostToolUseFailure": None,
        "PostToolBatch": None,
        "Stop": None,
        "SessionEnd": None,
    },
    servers_file=_state_file,
    servers_key="mcpServers",
    server_settings={"type": "stdio"},
    skills_folder="skills",
    agent_variables=("CLAUDECODE",),
    shell_keeps_directory=True,
    after_install=Wording(
        "Start a new session; one that is already open may not load the hooks.",
        "请开始一个新会话；已经打开的会话可能不会加载钩子。",
    ),
    payload_after=payload.after,
    recognises=transcript.recognises,
    reader=transcript.Reader,
    companions=transcript.companions,
    instructions=instructions.described,
)
