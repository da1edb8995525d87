"""Claude Code's transcripts, from 1.0 on."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath, PureWindowsPath

import msgspec

from twiceshy.core.events import Compaction, Dialect, Event, FileEdit, Origin, Prompt, ShellCall
from twiceshy.hosts.base import BrokenLineError, UnknownLineError
from twiceshy.hosts.claude_code import prompts, rows
from twiceshy.hosts.claude_code.results import shell_result
from twiceshy.hosts.claude_code.rows import Block, Row
from twiceshy.hosts.jsonl import EarlierRows, attempt, decode, seconds, trim

_SHELLS = {"Bash": Dialect.POSIX, "PowerShell": Dialect.POWERSHELL}
_TOOLS = frozenset({*_SHELLS, "Edit", "MultiEdit", "NotebookEdit", "Write"})
_READ_TYPES = frozenset({"assistant", "attachment", "progress", "user"})
_MOST_OPEN_CALLS = 256
_MOST_SIDECHAINS = 32


def recognises(line: bytes) -> bool:
    if b'"parentUuid"' not in line:
        return False
    row = attempt(rows.ROW, line)
    return bool(row and row.session_id and (row.message or row.attachment or row.data))


def companions(path: Path) -> list[Path]:
    """The transcripts of the session's subagents."""
    return sorted((path.parent / path.stem / "subagents").rglob("agent-*.jsonl"))


class _State(msgspec.Struct, forbid_unknown_fields=True):
    folder: str = ""
    in_repository: bool = False
    at: float = 0.0  # of the last event, for a row that has no time
    calls: dict[str, int] = {}  # the offset of each call that has no result yet
    sidechains: dict[str, str] = {}  # each unnamed subagent, by the id of its last row


_STATE = msgspec.msgpack.Decoder(_State)


class Reader:
    def __init__(self, path: Path, state: bytes) -> None:
        self._path = path
        self._state = _STATE.decode(state) if state else _State()
        self._earlier = EarlierRows(path, rows.ROW)

    def state(self) -> bytes:
        return msgspec.msgpack.encode(self._state)

    def read(self, line: bytes, offset: int) -> Sequence[Event]:
        try:
            row = decode(rows.ROW, line)
        except BrokenLineError:
            # Another type of row may give the same keys another shape.
            row = Row(decode(rows.TYPED, line).type)
            if row.type in _READ_TYPES:
                raise
        if not self._state.folder and row.cwd:
            self._state.folder = _start_folder(row.cwd, self._path)
            # Outside a repository the branch is recorded as HEAD.
            self._state.in_repository = row.git_branch not in (None, "", "HEAD")
        if row.is_sidechain and not row.agent_id:
            row.agent_id = self._sidechain(row)
        said = _nested(row) if row.type == "progress" else row
        if said is None:
            return ()
        if said.type == "assistant":
            for block in _blocks(said):
                if block.name in _TOOLS and block.type == "tool_use":
                    self._state.calls[block.id] = offset
                    trim(self._state.calls, _MOST_OPEN_CALLS)
                    self._earlier.keep(offset, row, len(line))
            return ()
        if said.type == "user":
            return self._user(said, offset)
        if said.type == "attachment":
            if said.attachment and said.attachment.type == "queued_command" and not said.agent_id:
                return self._prompt(said, prompts.in_attachment(said.attachment), offset)
            return ()
        if said.type in rows.IGNORED_TYPES:
            return ()
        raise UnknownLineError

    def _user(self, row: Row, offset: int) -> Sequence[Event]:
        if row.message is None:
            raise BrokenLineError
        if row.is_compact_summary:
            return [
                Compaction(origin=self._origin(row), id=self._id(row, offset), at=self._at(row))
            ]
        results = [block for block in _blocks(row) if block.type == "tool_result"]
        if not results:
            typed = "" if row.agent_id else prompts.in_message(row, row.message.content)
            return self._prompt(row, typed, offset)
        events: list[Event] = []
        note = ""
        for result in results:
            call_offset = self._state.calls.pop(result.tool_use_id, None)
            if call_offset is not None and (event := self._finish(call_offset, result, row)):
                events.append(event)
            if result.is_error:
                note = note or prompts.in_rejection(row, result)
        return [*events, *self._prompt(row, note, offset)] if note else events

    def _finish(self, call_offset: int, result: Block, row: Row) -> Event | None:
        asked = self._earlier.at(call_offset)
        asked = _nested(asked) or asked
        call = next((block for block in _blocks(asked) if block.id == result.tool_use_id), None)
        if call is None or asked.message is None:
            return None
        if call.name not in _SHELLS:
            edit = None if result.is_error else attempt(rows.EDIT_INPUT, call.input)
            if edit is None or not (path := edit.file_path or edit.notebook_path):
                return None
            return FileEdit(origin=self._origin(row), id=call.id, at=self._at(row), paths=(path,))
        given = attempt(rows.SHELL_INPUT, call.input)
        if given is None:
            return None
        text = "\n".join(rows.texts(result.content))
        outcome, exit_code, output = shell_result(text, bool(result.is_error), row)
        return ShellCall(
            origin=self._origin(row),
            id=call.id,
            at=self._at(row),
            command=given.command,
            cwd=asked.cwd or self._state.folder,
            outcome=outcome,
            output=output,
            exit_code=exit_code,
            batch=asked.message.id or asked.uuid or "",
            dialect=_SHELLS[call.name],
            escalated=given.dangerously_disable_sandbox in (True, "true"),
        )

    def _prompt(self, row: Row, text: str, offset: int) -> Sequence[Event]:
        if not text:
            return ()
        origin = self._origin(row)
        return [Prompt(origin=origin, id=self._id(row, offset), at=self._at(row), text=text)]

    def _origin(self, row: Row) -> Origin:
        session = row.session_id or self._name()
        state = self._state
        return Origin(
            "claude-code", session, state.folder, row.agent_id or "", "", state.in_repository
        )

    def _id(self, row: Row, offset: int) -> str:
        return row.uuid or f"{self._name()}:{offset}"

    def _name(self) -> str:
        return self._path.stem.encode(errors="replace").decode()

    def _at(self, row: Row) -> float:
        self._state.at = seconds(row.timestamp, self._state.at)
        return self._state.at

    def _sidechain(self, row: Row) -> str:
        """1.0 gives a subagent no id, so the first row of its chain names it."""
        chains = self._state.sidechains
        agent = chains.pop(row.parent_uuid or "", None)
        if agent is None and row.parent_uuid:
            agent = next(reversed(chains.values()), None)
        agent = chains[row.uuid or "-"] = agent or row.uuid or "sidechain"
        trim(chains, _MOST_SIDECHAINS)
        return agent


def _blocks(row: Row) -> Sequence[Block]:
    return (
        () if row.message is None or isinstance(row.message.content, str) else row.message.content
    )


def _nested(row: Row) -> Row | None:
    """A subagent's row inside a progress row, with what only the outer one says."""
    if row.data is None or row.data.type != "agent_progress":
        return None
    inner = row.data.message
    if not isinstance(inner, Row):
        return None
    inner.agent_id = row.data.agent_id or "subagent"
    inner.session_id, inner.cwd, inner.version = row.session_id, row.cwd, row.version
    inner.timestamp = inner.timestamp or row.timestamp
    return inner


def _start_folder(cwd: str, transcript: Path) -> str:
    """A subagent starts wherever its parent's shell was, but is filed under the real start."""
    names = set(transcript.parts[-6:-1])
    first = PurePosixPath(cwd) if cwd.startswith("/") else PureWindowsPath(cwd)
    for folder in (first, *first.parents):
        if re.sub(r"[^A-Za-z0-9]", "-", str(folder)) in names:
            return cwd if folder is first else str(folder)
    return cwd
