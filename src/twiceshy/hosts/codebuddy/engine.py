"""What CodeBuddy and WorkBuddy have in common."""

from functools import partial

from twiceshy.core.events import Outcome, ShellCall, ToolCall
from twiceshy.hosts import neighbours
from twiceshy.hosts.claude_code import payload
from twiceshy.hosts.claude_code.transcript import companions
from twiceshy.hosts.codebuddy import transcript
from twiceshy.hosts.hooks import SettingsHooks
from twiceshy.hosts.install_parts import InstallTarget
from twiceshy.hosts.stream import Lines


class _Hooks(SettingsHooks):
    def rival(self, site: InstallTarget) -> str | None:
        project = neighbours.project_of(site)
        files = [self.user_file(site.host), *sorted(project.glob(".codebuddy/settings*.json"))]
        return neighbours.rival_in(site, files, ("SessionStart", "UserPromptSubmit"))


def hooks(project_file: str = "") -> SettingsHooks:
    """Return the hooks to install. SubagentStart is left out, as the engine drops its output."""
    return _Hooks(
        user_file=lambda host: host.folder / "settings.json",
        project_file=project_file,
        in_bash=True,
        lenient=True,
        # A before-tool hook that runs out of time stops the tool, so our own deadline must come
        # first even on a machine that is slow to start Python.
        seconds=60,
        earlier={
            "PreToolUse": "Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit",
            "PostToolUse": "Bash|PowerShell|WebFetch|WebSearch|Skill",
        },
        events={
            "SessionStart": None,
            "UserPromptSubmit": None,
            "PreToolUse": "Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit|Read|Grep",
            "PostToolUse": "Bash|PowerShell|WebFetch|WebSearch|Skill|Read",
            "PostToolUseFailure": None,
            "Stop": None,
            "SessionEnd": None,
        },
    )


def transcripts(host: str) -> Lines:
    return Lines(
        under=("projects",),
        recognises=transcript.recognises,
        reader=partial(transcript.Reader, host),
        companions=companions,
    )


def payload_after(call: ShellCall | ToolCall) -> tuple[str, dict[str, object]] | None:
    """Return the hook event and payload that follow a failed call, for replay.

    Other calls give None: a success comes with no output, and an MCP tool's error with no sign that
    it is one.

    A failed command comes with one stream. The event has lost which, so this gives both.
    """
    if isinstance(call, ToolCall) and call.tool.startswith("mcp__"):
        return None
    return payload.after(call) if call.outcome is Outcome.FAILED else None
