"""Claude Code."""

import os
from pathlib import Path

from twiceshy.core.language import Wording
from twiceshy.hosts.base import Host, Job
from twiceshy.hosts.claude_code import instructions, payload, transcript
from twiceshy.hosts.claude_code.settings import ClaudeHooks
from twiceshy.hosts.servers import SharedServerEntry
from twiceshy.hosts.stream import Lines


def _state_file(host: Host) -> Path:
    if os.path.exists(older := host.folder / ".config.json"):
        return older
    return (host.folder if os.environ.get(host.folder_variable) else Path.home()) / ".claude.json"


HOST = Host(
    name="claude-code",
    title="Claude Code",
    programs=("claude",),
    tested_version="2.1.358",
    folder_variable="CLAUDE_CONFIG_DIR",
    folder_name=".claude",
    transcripts=Lines(
        under=("projects",),
        recognises=transcript.recognises,
        reader=transcript.Reader,
        companions=transcript.companions,
    ),
    hooks=ClaudeHooks(
        user_file=lambda host: host.folder / "settings.json",
        project_file=".claude/settings.local.json",
        earlier={
            "PreToolUse": "Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit",
            "PostToolUse": "Bash|PowerShell",
        },
        events={
            "SessionStart": None,
            "SubagentStart": None,
            "UserPromptSubmit": None,
            "PreToolUse": "Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit|Read|Grep",
            "PostToolUse": "Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit|Read",
            "PostToolUseFailure": None,
            "PostToolBatch": None,
            "Stop": None,
            "SessionEnd": None,
        },
    ),
    server=SharedServerEntry(user_file=_state_file, settings={"type": "stdio"}),
    user_skills=lambda host: (host.folder / "skills",),
    project_skills=(".claude/skills",),
    job=lambda task: Job(["-p"], task),
    agent_variables=("CLAUDECODE",),
    shell_keeps_directory=True,
    after_install=Wording(
        "Start a new session; one that is already open may not load the hooks.",
        "请开始一个新会话；已经打开的会话可能不会加载钩子。",
    ),
    payload_after=payload.after,
    instructions=instructions.described,
)
