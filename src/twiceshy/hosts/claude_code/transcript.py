"""Claude Code's transcripts, from 1.0 on."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath, PureWindowsPath

import msgspec
from msgspec.structs import replace

from twiceshy.core.events import (
    Compaction,
    Event,
    Objection,
    Origin,
    Outcome,
    Prompt,
    Reply,
    SkillLoad,
)
from twiceshy.hosts import tools
from twiceshy.hosts.claude_code import background, calls, prompts, rows
from twiceshy.hosts.claude_code.rows import Block, Row
from twiceshy.hosts.jsonl import (
    BrokenLineError,
    EarlierRows,
    UnknownLineError,
    attempt,
    decode,
    seconds,
    trim,
)
from twiceshy.hosts.markup import both_ends

_READ_TYPES = frozenset({"assistant", "attachment", "progress", "user"})
_NOTIFYING_TYPES = frozenset({"attachment", "queue-operation", "user"})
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
    watched: tools.Watched = {}
    objection: Objection = Objection.NONE  # since the agent last did anything
    rejected: tuple[int, str] | None = None  # the offset and id of the call objected to
    scheduled: str = ""  # the id of the row that announced the latest scheduled prompt
    running: background.Background = msgspec.field(default_factory=background.Background)


_STATE = msgspec.msgpack.Decoder(_State)


class Reader:
    def __init__(self, path: Path, state: bytes) -> None:
        self._path = path
        self._state = _STATE.decode(state) if state else _State()
        self._earlier = EarlierRows(path, rows.ROW)

    def state(self) -> bytes:
        return msgspec.msgpack.encode(self._state)

    def is_waiting(self) -> bool:
        return bool(self._state.running.tasks)

    def give_up(self) -> Sequence[Event]:
        return self._ended(self._state.running.give_up())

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
        if self.is_waiting() and said.type in _NOTIFYING_TYPES and b"<task-notification>" in line:
            text, is_told = background.notification_in(said), said.type != "queue-operation"
            self._at(said)
            ended = self._ended(self._state.running.notified(text, is_told=is_told))
            return [*ended, *self._events(said, row, offset, len(line))]
        return self._events(said, row, offset, len(line))

    def _events(self, said: Row, row: Row, offset: int, size: int) -> Sequence[Event]:
        if said.type == "assistant":
            return self._assistant(said, row, offset, size)
        if said.type == "user":
            return self._user(said, offset)
        if said.type == "attachment":
            if said.attachment and said.attachment.type == "queued_command" and not said.agent_id:
                return self._prompt(said, prompts.in_attachment(said.attachment), offset)
            return ()
        if said.subtype == "scheduled_task_fire":
            self._state.scheduled = said.uuid or ""
        if said.type in rows.IGNORED_TYPES:
            return ()
        raise UnknownLineError

    def _assistant(self, said: Row, row: Row, offset: int, size: int) -> Sequence[Event]:
        state, message = self._state, said.message
        # The host's own notices, such as a usage limit, are filed as the model's.
        if message is None or message.model == "<synthetic>":
            return ()
        parts = [message.content] if isinstance(message.content, str) else []
        for block in _blocks(said):
            if block.type == "tool_use":
                state.calls[block.id] = offset
                trim(state.calls, _MOST_OPEN_CALLS)
                self._earlier.keep(offset, row, size)
            elif block.type == "text" and not said.agent_id:
                parts += rows.texts(block.text)
        if said.agent_id:
            return ()
        state.objection, state.rejected = Objection.NONE, None
        if not parts or not (text := both_ends("\n".join(parts))):
            return ()
        origin, id_ = self._origin(said), self._id(said, offset)
        return [Reply(origin=origin, id=id_, at=self._at(said), text=text)]

    def _user(self, row: Row, offset: int) -> Sequence[Event]:
        state = self._state
        if row.message is None:
            raise BrokenLineError
        if row.is_compact_summary:
            return [
                Compaction(origin=self._origin(row), id=self._id(row, offset), at=self._at(row))
            ]
        results = [block for block in _blocks(row) if block.type == "tool_result"]
        if not results:
            if path := prompts.skill_file(row.message.content):
                origin, id_ = self._origin(row), self._id(row, offset)
                return [SkillLoad(origin=origin, id=id_, at=self._at(row), path=path)]
            if row.agent_id or (state.scheduled and row.parent_uuid == state.scheduled):
                return ()
            if prompts.is_interrupt(row.message.content):
                state.objection = state.objection or Objection.INTERRUPT
            return self._prompt(row, prompts.in_message(row, row.message.content), offset)
        events: list[Event] = []
        note = ""
        for result in results:
            call_offset = state.calls.pop(result.tool_use_id, None)
            if call_offset is not None:
                events += self._finish(call_offset, result, row, offset)
            if result.is_error and (said := prompts.in_rejection(row, result)) is not None:
                state.objection, note = Objection.REJECTION, note or said
                # Calls that were waiting behind the rejected one get the same answer.
                if call_offset is not None and (said or state.rejected is None):
                    state.rejected = (call_offset, result.tool_use_id)
        return [*events, *self._prompt(row, note, offset)] if note else events

    def _asked(self, offset: int, id_: str) -> tuple[Row, Block | None]:
        asked = self._earlier.at(offset)
        asked = _nested(asked) or asked
        return asked, next((block for block in _blocks(asked) if block.id == id_), None)

    def _finish(self, call_offset: int, result: Block, row: Row, offset: int) -> list[Event]:
        asked, call = self._asked(call_offset, result.tool_use_id)
        if call is None:
            return []
        running, at = self._state.running, self._at(row)
        ended = self._ended(running.answered(call, result)) if running.tasks else []
        if call.name not in calls.SHELLS:
            return ended + self._tool(asked, call, row, result)
        command = calls.shell_call(asked, call, row, result, self._origin(row), at)
        if command is None:
            return ended
        if command.outcome is Outcome.UNKNOWN and (id_ := background.task_id(row, result)):
            task = background.Task(call.id, command.origin.agent, call_offset, offset)
            return ended + self._ended(running.start(id_, task))
        return [*ended, *self._ended(running.before(command)), command]

    def _ended(self, ended: background.Ended) -> list[Event]:
        """Return the events for background commands that have ended.

        A failure is dated when it came to light, and anything else when it began.

        So a command that ran meanwhile never seems to fix the failure, or be fixed by the success.
        """
        events: list[Event] = []
        for task, output in ended:
            asked, call = self._asked(task.asked, task.call)
            row = self._earlier.at(task.answered)
            row = replace(_nested(row) or row, agent_id=task.agent)
            result = next((one for one in _blocks(row) if one.tool_use_id == task.call), None)
            if call is None or result is None:
                continue
            now = self._state.at
            at = now if task.outcome is Outcome.FAILED else seconds(row.timestamp, now)
            if begun := calls.shell_call(asked, call, row, result, self._origin(row), at):
                output = output or begun.output
                events.append(
                    replace(begun, outcome=task.outcome, exit_code=task.exit_code, output=output)
                )
        return events

    def _tool(self, asked: Row, call: Block, row: Row, result: Block) -> list[Event]:
        if call.name in calls.EDITORS and not result.is_error:
            return calls.edit(call, self._origin(row), self._at(row))
        if not result.is_error and calls.reads_skill(call):
            return calls.skill_read(call, self._origin(row), self._at(row))
        outcome, output = calls.tool_outcome(call, row, result)
        if not tools.is_reported(self._state.watched, call.name, outcome):
            return []
        return [calls.tool_call(asked, call, outcome, output, self._origin(row), self._at(row))]

    def _prompt(self, row: Row, text: str, offset: int) -> Sequence[Event]:
        if not text:
            return ()
        state = self._state
        after, rejected = state.objection, state.rejected
        state.objection, state.rejected = Objection.NONE, None
        call = self._asked(*rejected)[1] if rejected else None
        prompt = Prompt(
            origin=self._origin(row),
            id=self._id(row, offset),
            at=self._at(row),
            text=text,
            after=after,
            rejected=calls.command_of(call) if call else "",
            headless=prompts.is_headless(row),
        )
        return [*self._ended(state.running.prompted()), prompt]

    def _origin(self, row: Row) -> Origin:
        session = row.session_id or self._name()
        state = self._state
        agent, branch = row.agent_id or "", row.git_branch or ""
        return Origin("claude-code", session, state.folder, agent, "", state.in_repository, branch)

    def _id(self, row: Row, offset: int) -> str:
        return row.uuid or f"{self._name()}:{offset}"

    def _name(self) -> str:
        return self._path.stem.encode(errors="replace").decode()

    def _at(self, row: Row) -> float:
        self._state.at = seconds(row.timestamp, self._state.at)
        return self._state.at

    def _sidechain(self, row: Row) -> str:
        """Return an id for the row's subagent: that of the first row in its chain.

        Claude Code 1.0 gives a subagent no id of its own.
        """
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
    """Return the subagent's row inside a progress row, filled in from the outer row."""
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
    """Return the folder in which the session started.

    A subagent starts wherever its parent's shell was, but its transcript is filed under the
    session's real starting folder.
    """
    names = set(transcript.parts[-6:-1])
    first = PurePosixPath(cwd) if cwd.startswith("/") else PureWindowsPath(cwd)
    for folder in (first, *first.parents):
        if re.sub(r"[^A-Za-z0-9]", "-", str(folder)) in names:
            return cwd if folder is first else str(folder)
    return cwd
