"""Gemini CLI."""

from pathlib import Path

from twiceshy.core.events import Outcome, ShellCall, ToolCall
from twiceshy.core.language import Wording
from twiceshy.hosts.base import Host, Job
from twiceshy.hosts.gemini import settings
from twiceshy.hosts.gemini.transcript import CHATS


def _owns_folder(folder: Path) -> bool:
    """Return whether the folder is Gemini CLI's, and not only Antigravity's, which shares it.

    Gemini CLI keeps its projects in `tmp` from its first start.
    """
    return (folder / "tmp").is_dir() or not any(folder.glob("antigravity*"))


def _payload_after(call: ShellCall | ToolCall) -> tuple[str, dict[str, object]] | None:
    """Return what Gemini CLI tells a hook after a command, in `hook.wire`'s terms."""
    # When another tool fails, a hook's context never reaches the model.
    if isinstance(call, ToolCall):
        return None
    given: dict[str, object] = {"tool_name": "Bash", "tool_input": {"command": call.command}}
    if call.outcome is Outcome.OK:
        return "PostToolUse", given | {"tool_response": {"stdout": call.output}}
    if call.outcome in (Outcome.FAILED, Outcome.BLOCKED):
        return "PostToolUse", given | {"error": call.output}
    return None


HOST = Host(
    name="gemini",
    title="Gemini CLI",
    programs=("gemini",),
    tested_version="0.72.0",
    folder_variable="GEMINI_CLI_HOME",
    folder_name=".gemini",
    variable_moves_home=True,
    owns_folder=_owns_folder,
    transcripts=CHATS,
    hooks=settings.GeminiHooks(
        user_file=lambda host: host.folder / "settings.json",
        project_file=".gemini/settings.json",
        lenient=True,
        units_per_second=1000,
        earlier={
            "BeforeTool": "^(run_shell_command|replace|write_file)$",
            "AfterTool": "^(run_shell_command|activate_skill)$",
        },
        events={
            "SessionStart": None,
            "PreCompress": "manual",  # `auto` fires before every request, compressed or not
            "BeforeAgent": None,
            "BeforeTool": "^(run_shell_command|replace|write_file|read_file)$",
            "AfterTool": "^(run_shell_command|activate_skill|read_file)$",
            "AfterAgent": None,
            "SessionEnd": None,
        },
        known_as={
            "PreCompress": "SessionStart",
            "BeforeAgent": "UserPromptSubmit",
            "BeforeTool": "PreToolUse",
            "AfterTool": "PostToolUse",
            "AfterAgent": "Stop",
        },
    ),
    server=settings.GeminiServer(
        user_file=lambda host: host.folder / "settings.json",
        project_file=".gemini/settings.json",
        route=("mcpServers",),
        lenient=True,
    ),
    user_skills=lambda host: (host.folder / "skills", host.folder.parent / ".agents/skills"),
    # The one that it shares with Codex comes first: it warns of a skill that is in both.
    project_skills=(".agents/skills", ".gemini/skills"),
    job=lambda task: Job([], task),
    agent_variables=("GEMINI_CLI",),
    shell_keeps_directory=False,
    after_install=Wording(
        "Start a new session, and trust the folder if it asks. Hooks run only in trusted folders.",
        "请开始一个新会话；如果它询问，请信任该文件夹。在未受信任的文件夹里，它不会运行任何钩子。",
    ),
    payload_after=_payload_after,
    instructions=settings.instructions,
)
