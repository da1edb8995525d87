"""CodeBuddy Code."""

from pathlib import Path

from twiceshy.core.language import Wording
from twiceshy.hook.dialects.codebuddy import is_workbuddys
from twiceshy.hosts.base import Host, Job
from twiceshy.hosts.codebuddy import engine
from twiceshy.hosts.instructions import Instructions
from twiceshy.hosts.servers import SharedServerEntry


class _CodeBuddy(Host):
    @property
    def folder(self) -> Path:
        """Return CodeBuddy's folder, never WorkBuddy's.

        In a process that WorkBuddy starts, CODEBUDDY_CONFIG_DIR can name WorkBuddy's folder.
        """
        moved = super().folder
        return Path.home() / self.folder_name if is_workbuddys(str(moved)) else moved


def _servers_file(host: Host) -> Path:
    """Return the file from which CodeBuddy reads the user's MCP servers.

    It reads only the first candidate that exists, so a new file would hide the user's servers.
    """
    files = (host.folder / ".mcp.json", host.folder / "mcp.json")
    is_moved = host.folder != Path.home() / host.folder_name
    oldest = (host.folder if is_moved else Path.home()) / ".codebuddy.json"
    return next((file for file in (*files, oldest) if file.exists()), files[0])


def _instructions(_folder: Path) -> Instructions:
    return Instructions(
        user_files=("CODEBUDDY.md",),
        ranks=(("CODEBUDDY.md",), ("AGENTS.md",)),
        reads_above_repository=True,
        user_rules="rules",
        project_rules=".codebuddy/rules",
        longest_file=40_000,
        follows_imports=True,
        new_user_files=("rules/twiceshy.md",),
        # Never CODEBUDDY.md, which would hide an AGENTS.md that the project gets later.
        new_project_files=(
            ".codebuddy/rules/twiceshy.md",
            ".codebuddy/rules/twiceshy.local.md",
            "AGENTS.md",
        ),
    )


HOST = _CodeBuddy(
    name="codebuddy",
    title="CodeBuddy Code",
    programs=("codebuddy", "codebuddy-code", "codebuddy-headless"),
    tested_version="2.163.0",
    folder_variable="CODEBUDDY_CONFIG_DIR",
    folder_name=".codebuddy",
    transcripts=engine.transcripts("codebuddy"),
    hooks=engine.hooks(project_file=".codebuddy/settings.local.json"),
    server=SharedServerEntry(
        user_file=_servers_file, hidden_file="mcp.json", settings={"type": "stdio"}, lenient=True
    ),
    user_skills=lambda host: (host.folder / "skills",),
    project_skills=(".codebuddy/skills",),
    job=lambda task: Job(["-p"], task),
    agent_variables=("CODEBUDDY_SESSION_ID", "CODEBUDDY_SERVICE_PROXY_URL"),
    shell_keeps_directory=False,
    after_install=Wording(
        "Start a new session. If it asks you to review the twiceshy hooks, type /hooks.",
        "请开始一个新会话。如果它要求审核 twiceshy 的钩子，请输入 /hooks。",
    ),
    payload_after=engine.payload_after,
    instructions=_instructions,
)
