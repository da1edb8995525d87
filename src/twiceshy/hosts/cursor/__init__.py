"""Cursor, the editor and its command line. It is written from their docs, and was never run."""

from collections.abc import Iterator
from pathlib import Path

from twiceshy.core import events
from twiceshy.core.events import Dialect, Event, Origin, Outcome, ShellCall, ToolCall
from twiceshy.core.language import Wording
from twiceshy.hook import wire
from twiceshy.hook.dialects.cursor import REPLY
from twiceshy.hosts.base import Host
from twiceshy.hosts.cursor.hooks import CursorHooks
from twiceshy.hosts.instructions import Instructions
from twiceshy.hosts.servers import ServerEntry
from twiceshy.hosts.transcripts import Batch, Place, Stamp


class _NoTranscripts:
    """Cursor's own have no results, times or folder."""

    suffixes = ()

    def folders(self, host: Host) -> list[Path]:
        return []

    def history(self, host: Host) -> list[Path]:
        return []

    def wrote(self, file: Path) -> bool:
        return False

    def within(self, file: Path) -> list[Path]:
        return []

    def named(self, host: Host, name: str) -> list[Path]:
        return []

    def stamp(self, path: Path) -> Stamp | None:
        return None

    def batches(self, path: Path, place: Place) -> Iterator[Batch]:
        yield Batch(place=place)


def event_of(name: str, payload: "wire.Json", at: float) -> Event | None:
    """Return the event in a payload that `hook.dialects.cursor` has understood."""

    def text(fields: object, key: str) -> str:
        return wire.string(fields, key).encode(errors="replace").decode()  # with no half character

    origin = Origin("cursor", text(payload, "session_id"), text(payload, "root"))
    id, tool = text(payload, "tool_use_id") or f"{origin.session}@{at}", payload.get("tool_name")
    if said := text(payload, "text").strip():
        kind = events.Reply if name == REPLY else events.Prompt
        return kind(origin=origin, id=id, at=at, text=said)
    if tool == "Edit" and (path := text(payload["tool_input"], "file_path")):
        return events.FileEdit(origin=origin, id=id, at=at, paths=(path,))
    if not (command := text(payload.get("tool_input"), "command")):
        return None
    return ShellCall(
        origin=origin,
        id=id,
        at=at,
        command=command,
        cwd=text(payload, "cwd"),
        outcome=Outcome.FAILED if "error" in payload else Outcome.OK,
        output=text(payload, "error") or text(payload.get("tool_response"), "stdout"),
        exit_code=payload.get("exit"),
        dialect=Dialect.POWERSHELL if tool == "PowerShell" else Dialect.POSIX,
    )


def _no_payload(_call: ShellCall | ToolCall) -> None:
    """With no transcript there is nothing to replay."""


HOST = Host(
    name="cursor",
    title="Cursor",
    programs=("cursor-agent",),
    tested_version="",
    folder_variable="CURSOR_CONFIG_DIR",
    folder_name=".cursor",
    transcripts=_NoTranscripts(),
    hooks=CursorHooks(
        user_file=lambda host: host.folder / "hooks.json", project_file=".cursor/hooks.json"
    ),
    server=ServerEntry(
        user_file=lambda host: host.folder / "mcp.json",
        project_file=".cursor/mcp.json",
        route=("mcpServers",),
        lenient=True,
    ),
    user_skills=lambda host: (host.folder / "skills", Path.home() / ".agents/skills"),
    project_skills=(".agents/skills", ".cursor/skills"),
    # The user's own rules are in its settings, not in a file.
    instructions=lambda _: Instructions(
        user_files=(), ranks=(("AGENTS.md",),), new_user_files=(), new_project_files=("AGENTS.md",)
    ),
    job=None,
    agent_variables=("CURSOR_AGENT",),
    shell_keeps_directory=False,
    after_install=Wording(
        "Start a new chat. Support for it is untested: `twiceshy doctor` shows whether hooks run.",
        "请开始一个新对话。对它的支持未经测试：`twiceshy doctor` 可以显示钩子是否在运行。",
    ),
    payload_after=_no_payload,
)
