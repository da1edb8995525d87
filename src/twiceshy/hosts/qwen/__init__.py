"""Qwen Code."""

import os
from pathlib import Path
from typing import Any

from twiceshy.core.events import Outcome, ShellCall, ToolCall
from twiceshy.core.language import Wording
from twiceshy.hook.dialects.qwen import EDITORS, SHELL
from twiceshy.hosts.base import Host, Job
from twiceshy.hosts.claude_code import payload
from twiceshy.hosts.hooks import SettingsHooks
from twiceshy.hosts.install_parts import InstallTarget
from twiceshy.hosts.instructions import Instructions
from twiceshy.hosts.qwen import transcript
from twiceshy.hosts.servers import ServerEntry
from twiceshy.hosts.stream import Lines


class _Chats(Lines):
    def folders(self, host: Host) -> list[Path]:
        moved = os.environ.get("QWEN_RUNTIME_DIR")
        return (
            [Path(moved).expanduser().absolute() / "projects"] if moved else super().folders(host)
        )


class _Hooks(SettingsHooks):
    def _group(self, site: InstallTarget, event: str) -> dict[str, Any]:
        """On Windows, name the shell: it would else be whichever Qwen Code was started from."""
        group = super()._group(site, event)
        if site.windows and not site.project:
            group["hooks"][0]["shell"] = "powershell"
        return group


def _payload_after(call: ShellCall | ToolCall) -> tuple[str, dict[str, object]] | None:
    """No hook follows a call that the host refuses to run."""
    return None if call.outcome is Outcome.BLOCKED else payload.after(call)


HOST = Host(
    name="qwen",
    title="Qwen Code",
    programs=("qwen",),
    tested_version="0.24.4",
    folder_variable="QWEN_HOME",
    folder_name=".qwen",
    transcripts=_Chats(
        under=("projects",),
        recognises=transcript.recognises,
        reader=transcript.Reader,
        companions=transcript.companions,
    ),
    hooks=_Hooks(
        user_file=lambda host: host.folder / "settings.json",
        project_file=".qwen/settings.json",
        lenient=True,
        # No SubagentStart, whose context reaches only a subagent whose own prompt asks for it.
        events={
            "SessionStart": None,
            "UserPromptSubmit": None,
            "PreToolUse": f"^({'|'.join((SHELL, *EDITORS))}|read_file)$",
            "PostToolUse": f"^({'|'.join((SHELL, *EDITORS))}|read_file|skill)$",
            "PostToolUseFailure": None,
            "Stop": None,
            "SessionEnd": None,
        },
    ),
    server=ServerEntry(
        user_file=lambda host: host.folder / "settings.json",
        project_file=".qwen/settings.json",
        route=("mcpServers",),
        lenient=True,
    ),
    user_skills=lambda host: (host.folder / "skills",),
    project_skills=(".qwen/skills",),
    instructions=lambda _: Instructions(
        user_files=("QWEN.md",),
        ranks=(("QWEN.md", "AGENTS.md"),),
        new_user_files=("QWEN.md",),
        new_project_files=("AGENTS.md",),
    ),
    job=lambda task: Job([], task),
    agent_variables=("QWEN_CODE",),
    shell_keeps_directory=False,
    after_install=Wording(
        "Start a new session; one that is already open may not load the hooks.",
        "请开始一个新会话；已经打开的会话可能不会加载钩子。",
    ),
    payload_after=_payload_after,
)
