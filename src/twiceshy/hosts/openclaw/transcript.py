"""Turning the entries of one OpenClaw session into events."""

from collections.abc import Callable, Sequence

import msgspec

from twiceshy.core.events import Compaction, Event, Objection, Origin, Prompt, Reply
from twiceshy.hook.dialects import is_unique
from twiceshy.hook.dialects.openclaw import WRAPPER, is_personal, is_shared
from twiceshy.hosts import jsonl, markup
from twiceshy.hosts.jsonl import BrokenLineError, UnknownLineError
from twiceshy.hosts.openclaw import calls, prompts, rows
from twiceshy.hosts.openclaw.rows import Message, Part, Row
from twiceshy.hosts.tools import Watched

_MOST_WAITING = 64
_SILENT = ("NO_REPLY", "HEARTBEAT_OK")
_Asked = tuple[int, str]  # where a call's row is, and the call's id


class _State(msgspec.Struct, forbid_unknown_fields=True):
    session: str = ""
    folder: str = ""
    is_subagent: bool = False
    was_stopped: bool = False
    at: float = 0
    waiting: dict[str, int] = {}
    running: dict[str, _Asked] = {}  # by the name that OpenClaw gave a command in the background
    watched: Watched = {}


class Reader:
    def __init__(self, session: str, key: str, row_at: Callable[[int], Row], state: bytes) -> None:
        """`key` is the session's key, which says who takes part. JSONL does not hold it."""
        new = _State(session, is_subagent=":subagent:" in key)
        self._state = msgspec.msgpack.decode(state, type=_State) if state else new
        self._key, self._row_at = key, row_at
        self._last: tuple[int, Row] | None = None  # the calls that the next results answer

    def state(self) -> bytes:
        return msgspec.msgpack.encode(self._state)

    def read(self, line: bytes, offset: int) -> Sequence[Event]:
        row, state = jsonl.decode(rows.ROW, line), self._state
        if isinstance(row.timestamp, str):
            state.at = jsonl.seconds(row.timestamp, state.at)
        if row.type == "session":
            state.session, state.folder = row.id or state.session, row.cwd
        elif row.type == "compaction":
            return [Compaction(origin=self._origin, id=self._id(row, offset), at=state.at)]
        elif row.type == "message":
            if row.message is None:
                raise BrokenLineError
            return list(filter(None, [self._message(row, row.message, offset)]))
        elif row.type not in rows.BOOKKEEPING:
            raise UnknownLineError
        return ()

    @property
    def _origin(self) -> Origin:
        state = self._state
        return Origin("openclaw", state.session, state.folder, state.session * state.is_subagent)

    def _id(self, row: Row, offset: int) -> str:
        return row.id or f"{self._state.session}:{offset}"

    def _message(self, row: Row, message: Message, offset: int) -> Event | None:
        if message.role == "user":
            return self._prompt(message, self._id(row, offset))
        if message.role == "assistant":
            return self._reply(row, message, offset)
        if message.role == "toolResult":
            return self._result(message)
        if message.custom_type == rows.NESTED_CALL:
            return self._nested(jsonl.decode(rows.NESTED, message.details))
        return None

    def _prompt(self, message: Message, id: str) -> Prompt | None:
        state = self._state
        state.is_subagent |= prompts.words_of(message).startswith(prompts.SUBAGENT)
        if state.is_subagent or not is_personal(self._key):
            return None
        if not (text := prompts.typed(message, among_others=is_shared(self._key))):
            return None
        after = Objection.INTERRUPT if state.was_stopped else Objection.NONE
        state.was_stopped, headless = False, prompts.is_headless(message)
        return Prompt(
            origin=self._origin, id=id, at=state.at, text=text, after=after, headless=headless
        )

    def _reply(self, row: Row, message: Message, offset: int) -> Reply | None:
        state = self._state
        state.was_stopped = message.stop_reason == "aborted"
        for part in message.parts:
            if part.type == "toolCall":
                state.waiting[part.id], self._last = offset, (offset, row)
        jsonl.trim(state.waiting, _MOST_WAITING)
        text = markup.both_ends("\n".join(message.texts))
        if not text or text in _SILENT or state.is_subagent:
            return None
        return Reply(origin=self._origin, id=self._id(row, offset), at=state.at, text=text)

    def _result(self, result: Message) -> Event | None:
        state, id = self._state, result.tool_call_id
        if id not in state.waiting:
            return None
        offset = state.waiting.pop(id)
        call = self._call(offset, id)
        if call is None or call.part.name == WRAPPER:  # what it wraps has a row of its own
            return None
        if call.part.name in ("exec", "process"):
            details = rows.details_of(result)
            name, is_running = details.session_id or "", details.status == "running"
            if call.part.name == "exec" and is_running:
                if not rows.arguments_of(call.part).get("background"):  # it is only slow
                    state.running[name] = (offset, id)
                    jsonl.trim(state.running, _MOST_WAITING)
                    return None
            elif name in state.running and (details.exit_code is not None or details.exit_signal):
                call = self._call(*state.running.pop(name))
        return calls.event_of(call, result, state.at, state.watched) if call else None

    def _nested(self, nested: rows.Nested) -> Event | None:
        state, id, parent = self._state, nested.tool_call_id, nested.parent_tool_call_id
        outer = self._call(state.waiting[parent], parent) if parent in state.waiting else None
        if outer and outer.part.name == WRAPPER:  # whose id is the one that a hint is noted with
            id = outer.id
        elif outer and outer.id != parent:
            id = f"{outer.id}:{id}"
        part = Part(name=nested.tool_name, arguments=nested.input)
        call = calls.Call(self._origin, id, outer.batch if outer else "", part)
        nested.result.is_error = nested.is_error
        return calls.event_of(call, nested.result, state.at, state.watched)

    def _call(self, offset: int, id: str) -> calls.Call | None:
        row = self._last[1] if self._last and self._last[0] == offset else self._row_at(offset)
        batch = self._id(row, offset)
        for part in row.message.parts if row.message else ():
            if part.type == "toolCall" and part.id == id:
                own = id if is_unique(id) else f"{batch}:{id}"
                return calls.Call(self._origin, own, batch, part)
        return None
