"""WorkBuddy: CodeBuddy's engine in a desktop app. No test has run the app itself."""

from pathlib import Path

from twiceshy.core.language import Wording
from twiceshy.hosts.base import Host
from twiceshy.hosts.codebuddy import engine
from twiceshy.hosts.instructions import Instructions
from twiceshy.hosts.servers import ServerEntry

_PROJECT_MEMORY = ".workbuddy/memory/MEMORY.md"


def _other_build() -> Path | None:
    """Return WorkBuddy AI's folder, if it exists and the usual one is not in use.

    That build has a folder of its own, and can leave only logs in the usual one.
    """
    usual, other = Path.home() / ".workbuddy", Path.home() / ".workbuddy-ai"
    is_in_use = any((usual / name).exists() for name in ("settings.json", "projects"))
    return other if other.is_dir() and not is_in_use else None


def _instructions(_folder: Path) -> Instructions:
    return Instructions(
        user_files=("MEMORY.md",),
        ranks=((_PROJECT_MEMORY,),),
        new_user_files=("MEMORY.md",),
        new_project_files=(_PROJECT_MEMORY,),
    )


HOST = Host(
    name="workbuddy",
    title="WorkBuddy",
    programs=(),
    tested_version="",
    folder_variable="WORKBUDDY_CONFIG_DIR",
    folder_name=".workbuddy",
    locate=_other_build,
    transcripts=engine.transcripts("workbuddy"),
    hooks=engine.hooks(),
    server=ServerEntry(
        user_file=lambda host: host.folder / "mcp.json", route=("mcpServers",), lenient=True
    ),
    user_skills=lambda host: (host.folder / "skills",),
    project_skills=(".workbuddy/skills",),
    job=None,
    agent_variables=(),  # its agent has CodeBuddy's
    shell_keeps_directory=False,
    after_install=Wording(
        "Restart it, and trust the twiceshy MCP server if it asks. Support for it is untested: "
        "after a session, `twiceshy doctor` tells whether the hooks ran.",
        "请重启它；如果它询问，请信任 twiceshy 的 MCP 服务器。对它的支持未经测试："
        "用过一次之后，可运行 `twiceshy doctor` 查看钩子是否生效。",
    ),
    payload_after=engine.payload_after,
    instructions=_instructions,
)
