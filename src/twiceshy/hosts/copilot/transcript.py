"""Copilot's `events.jsonl`."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from twiceshy.core.events import Compaction, Event, Objection, Origin, Prompt, Reply
from twiceshy.hook.dialects.copilot import SHELLS
from twiceshy.hosts import tools
from twiceshy.hosts.copilot import calls, rows
from twiceshy.hosts.copilot.rows import Row
from twiceshy.hosts.jsonl import EarlierRows, UnknownLineError, attempt, decode, seconds, trim
from twiceshy.hosts.markup import both_ends, without_wrapping

_MOST_OPEN = 256
_HEADLESS = b"running in non-interactive mode"


def recognises(line: bytes) -> bool:
    """Return whether the line starts a Copilot CLI session.

    VS Code's sessions do not count. It writes the same rows under the same producer's name, but for
    tools of its own.
    """
    row = attempt(rows.ROW, line) if b'"copilot-agent"' in line else None
    if row is None or row.type != "session.start" or b'"vscodeVersion"' in line:
        return False
    session = attempt(rows.SESSION, row.data)
    return bool(session and session.producer == "copilot-agent")


class _State(msgspec.Struct, forbid_unknown_fields=True):
    session: str = ""
    folder: str = ""
    cwd: str = ""
    in_repository: bool = False
    at: float = 0.0
    calls: dict[str, tuple[int, str]] = {}  # the offset and batch of each that has no result yet
    batches: dict[str, str] = {}  # the latest message of each agent
    watched: tools.Watched = {}
    # Only the system message, which follows a prompt, tells whether a person is there.
    prompt: int | None = None
    headless: bool = False
    objection: Objection = Objection.NONE
    rejected: int | None = None  # the offset of the call objected to
    sent_back: bool = False  # a hook refused to let the agent stop, so the next message is its own


_STATE = msgspec.msgpack.Decoder(_State)


class Reader:
    def __init__(self, path: Path, state: bytes) -> None:
        self._state = _STATE.decode(state) if state else _State()
        self._earlier = EarlierRows(path, rows.ROW)
        name = path.parent.name if path.stem == "events" else path.stem
        self._name = name.encode(errors="replace").decode()

    def state(self) -> bytes:
        return msgspec.msgpack.encode(self._state)

    def read(self, line: bytes, offset: int) -> Sequence[Event]:
        row, state = decode(rows.ROW, line), self._state
        row.id = row.id or f"{self._name}:{offset}"
        if row.type.partition(".")[0] not in rows.FAMILIES:
            raise UnknownLineError
        if row.type == "tool.execution_start":
            call = decode(rows.CALL, row.data)
            state.calls[call.tool_call_id] = offset, state.batches.get(row.agent_id or "", "")
            trim(state.calls, _MOST_OPEN)
            self._earlier.keep(offset, row, len(line))
        elif row.type == "tool.execution_complete":
            return self._finish(row)
        elif row.type == "assistant.message":
            state.batches[row.agent_id or ""] = row.id
            trim(state.batches, _MOST_OPEN)
        return () if row.agent_id else self._conversation(row, line, offset)

    def _conversation(self, row: Row, line: bytes, offset: int) -> Sequence[Event]:
        state = self._state
        match row.type:
            case "user.message":
                return self._user(row, offset)
            case "assistant.message":
                return self._assistant(row)
            case "system.message" if state.prompt is not None:
                state.headless = _HEADLESS in line
                return self._waiting_prompt()
            case "assistant.turn_start" | "session.shutdown":
                return self._waiting_prompt()
            case "session.start" | "session.resume":
                session = decode(rows.SESSION, row.data)
                state.session, state.sent_back = state.session or session.session_id, False
                self._move(session.context)
            case "session.context_changed":
                self._move(decode(rows.CONTEXT, row.data))
            case "session.compaction_complete" if decode(rows.ENDING, row.data).success:
                return [Compaction(**self._common(row))]
            case "hook.end" if b'"block"' in line and (ending := attempt(rows.ENDING, row.data)):
                is_block = bool(ending.output and ending.output.decision == "block")
                state.sent_back |= is_block and ending.hook_type == "agentStop"
            case "abort" if decode(rows.ENDING, row.data).reason != "autopilot_credit_limit":
                events = self._waiting_prompt()
                state.objection = state.objection or Objection.INTERRUPT
                return events
        return ()

    def _move(self, context: rows.Context | None) -> None:
        state = self._state
        if context and context.cwd:
            state.cwd = context.cwd
            if not state.folder:
                state.folder, state.in_repository = context.cwd, bool(context.git_root)

    def _user(self, row: Row, offset: int) -> Sequence[Event]:
        state, message = self._state, decode(rows.MESSAGE, row.data)
        if message.source not in (None, "user") or message.is_autopilot_continuation:
            return ()
        events = self._waiting_prompt()
        state.prompt, state.sent_back = None if state.sent_back else offset, False
        return events

    def _waiting_prompt(self) -> list[Event]:
        offset, self._state.prompt = self._state.prompt, None
        if offset is None:
            return []
        row = self._earlier.at(offset)
        row.id = row.id or f"{self._name}:{offset}"
        return self._prompt(row, decode(rows.MESSAGE, row.data).content or "")

    def _assistant(self, row: Row) -> Sequence[Event]:
        message = decode(rows.MESSAGE, row.data)
        if message.parent_tool_call_id:  # all that marks a subagent in earlier releases
            return ()
        events = self._waiting_prompt()
        self._state.objection, self._state.rejected = Objection.NONE, None
        text = both_ends(message.content or "")
        return [*events, Reply(**self._common(row), text=text)] if text else events

    def _finish(self, row: Row) -> Sequence[Event]:
        state, result = self._state, decode(rows.RESULT, row.data)
        if (started := state.calls.pop(result.tool_call_id, None)) is None:
            return ()
        offset, batch = started
        common = self._common(row, row.agent_id or result.parent_tool_call_id or "")
        common["id"] = result.tool_call_id
        events = calls.events(self._call(offset), result, common, state.cwd, batch, state.watched)
        if result.error and result.error.message.startswith(calls.REJECTED):
            state.objection, state.rejected = Objection.REJECTION, offset
            events += self._prompt(row, result.error.message.partition("User feedback: ")[2])
        return events

    def _call(self, offset: int) -> rows.Call:
        return decode(rows.CALL, self._earlier.at(offset).data)

    def _prompt(self, row: Row, text: str) -> list[Event]:
        if not (text := without_wrapping(text)):
            return []
        state = self._state
        call = None if state.rejected is None else self._call(state.rejected)
        prompt = Prompt(
            **self._common(row),
            text=text,
            after=state.objection,
            rejected=calls.arguments(call).command if call and call.tool_name in SHELLS else "",
            headless=state.headless,
        )
        state.objection, state.rejected = Objection.NONE, None
        return [prompt]

    def _common(self, row: Row, agent: str = "") -> calls.Common:
        state = self._state
        state.at = seconds(row.timestamp, state.at)
        session = state.session or self._name
        origin = Origin("copilot", session, state.folder, agent, "", state.in_repository)
        return {"origin": origin, "id": row.id, "at": state.at}
