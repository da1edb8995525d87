"""Codex's transcripts ("rollouts"), from 0.118 on."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from twiceshy.core.events import Compaction, Event, Objection, Origin, Prompt, Reply, SkillLoad
from twiceshy.hosts.codex import prompts, rows, threads, tool_calls
from twiceshy.hosts.codex.calls import Calls
from twiceshy.hosts.codex.pending import Pending
from twiceshy.hosts.codex.requests import TOOLS, resolved, tool_of
from twiceshy.hosts.codex.rows import Payload, Row
from twiceshy.hosts.codex.threads import Thread
from twiceshy.hosts.jsonl import (
    BrokenLineError,
    EarlierRows,
    UnknownLineError,
    attempt,
    decode,
    from_milliseconds,
    seconds,
)
from twiceshy.hosts.markup import both_ends

_CALLS = frozenset({"custom_tool_call", "function_call", "local_shell_call"})
_OUTPUTS = frozenset({"custom_tool_call_output", "function_call_output"})
_TURN_STARTS = frozenset({"task_started", "turn_started"})
_ENDS = frozenset({"exec_command_end", "item_completed", "patch_apply_end", "user_message"})
# During `/review`, the prompt is Codex's own.
_REVIEWING = {
    "EnteredReviewMode": True,
    "ExitedReviewMode": False,
    "entered_review_mode": True,
    "exited_review_mode": False,
}
_NOTICES = _TURN_STARTS | _ENDS | tool_calls.ENDS | {"turn_aborted", *_REVIEWING}
_REJECTED = b"rejected by user"
_LONGEST_REJECTION = 2000
_MOST_THREADS = 16


def recognises(line: bytes) -> bool:
    row = attempt(rows.ROW, line) if b'"payload"' in line else None
    return row is not None and row.type in rows.READ_TYPES and row.timestamp is not None


def companions(path: Path) -> list[Path]:
    """The transcripts of the session's subagents."""
    return threads.subagent_files(path)


class _State(msgspec.Struct, forbid_unknown_fields=True):
    threads: list[Thread] = []  # the file's own, then those that it was forked from
    current: int = 0
    cwd: str = ""
    at: float = 0.0  # of the last row that mattered, for one that has no time
    turn: str = ""
    # These have no id, so they are numbered within their turn.
    prompts: int = 0
    replies: int = 0
    compactions: int = 0
    prompt_row: str = ""  # the type that holds prompts here, should a file have both
    has_begun: bool = False
    is_reviewing: bool = False
    objection: Objection = Objection.NONE  # since the agent last did anything
    rejected: int | None = None  # the offset of the call objected to
    calls: Pending = msgspec.field(default_factory=Pending)


_STATE = msgspec.msgpack.Decoder(_State)


class Reader:
    def __init__(self, path: Path, state: bytes) -> None:
        self._path = path
        self._state = _STATE.decode(state) if state else _State()
        self._earlier = EarlierRows(path, rows.ROW)
        self._calls = Calls(self._state.calls, self._earlier)
        self._tools = tool_calls.ToolCalls(self._state.calls, self._earlier)

    def state(self) -> bytes:
        return msgspec.msgpack.encode(self._state)

    def read(self, line: bytes, offset: int) -> Sequence[Event]:
        events = self._read(line, offset)
        # Another host's session, which is learned from its own transcript.
        return () if self._state.turn.startswith("external-import-turn-") else events

    def _read(self, line: bytes, offset: int) -> Sequence[Event]:
        try:
            row = decode(rows.ROW, line)
        except BrokenLineError:
            row = _unused_row(line)
        payload, state = row.payload, self._state
        if row.type == "event_msg":
            return self._notice(row, offset) if payload.type in _NOTICES else ()
        if row.type == "response_item":
            if payload.role == "assistant" and payload.type == "message":
                return self._reply(row)
            if payload.role == "user" and (path := prompts.skill_file(line, payload)):
                id_ = f"{state.turn or self._thread().id}:skill:{path}"
                return [
                    SkillLoad(origin=self._thread().origin, id=id_, at=self._at(row), path=path)
                ]
            if payload.type in rows.IGNORED_RESPONSES:
                return ()
            return self._response(row, offset, len(line))
        if row.type == "turn_context":
            state.cwd = resolved(payload.cwd or "", state.cwd)
        elif row.type == "session_meta":
            self._add_thread(threads.thread_of(line))
        elif row.type == "compacted":
            state.compactions += 1
            id_ = f"{state.turn or self._thread().id}:compaction:{state.compactions}"
            return [Compaction(origin=self._thread().origin, id=id_, at=self._at(row))]
        elif row.type not in rows.IGNORED_TYPES:
            raise UnknownLineError
        return ()

    def _response(self, row: Row, offset: int, size: int) -> Sequence[Event]:
        payload, state = row.payload, self._state
        if payload.type in _OUTPUTS:
            thread, call = self._thread(), self._calls.close(payload)
            if call is None:
                return self._tools.answer(payload, thread.origin, self._at(row))
            self._earlier.keep(offset, row, size)
            if len(payload.output) < _LONGEST_REJECTION and _REJECTED in bytes(payload.output):
                self._note_rejection(call.offset)
            return self._calls.answer(call, offset, thread.has_items, thread.origin, self._at(row))
        if payload.type not in _CALLS:
            raise UnknownLineError
        state.objection, state.rejected = Objection.NONE, None
        if payload.call_id:
            self._earlier.keep(offset, row, size)
            if tool_of(payload) in TOOLS:
                self._calls.begin(payload, offset, state.cwd, self._at(row))
            else:
                self._tools.begin(payload.call_id, offset)
        return ()

    def _notice(self, row: Row, offset: int) -> Sequence[Event]:
        payload, state = row.payload, self._state
        if payload.type in _TURN_STARTS:
            state.current = threads.owner(state.threads, payload.turn_id or "")
            if payload.turn_id and payload.turn_id != state.turn:
                state.turn, state.prompt_row = payload.turn_id, ""
                state.prompts = state.replies = state.compactions = 0
            return self._calls.turn_started(self._thread().origin, self._at(row))
        origin, at = self._thread().origin, self._at(row)
        end = payload.item or payload
        if end.type in ("UserMessage", "user_message"):
            return self._prompt(end, origin, at)
        if end.type in _REVIEWING:
            state.is_reviewing = _REVIEWING[end.type]
        elif end.type == "turn_aborted":
            state.is_reviewing = False
            if bytes(end.reason) == b'"interrupted"':
                state.objection = state.objection or Objection.INTERRUPT
        elif bytes(end.status) == b'"declined"':
            self._note_rejection(offset)
        id_ = end.call_id or end.id
        if id_ and end.type in ("CommandExecution", "exec_command_end"):
            started = from_milliseconds(payload.started_at_ms or 0, at)
            return self._calls.command_ended(id_, end, started, state.cwd, origin, at)
        if id_ and end.type in ("FileChange", "patch_apply_end"):
            return self._calls.patch_ended(id_, end, state.cwd, origin, at)
        if id_ and end.type in tool_calls.ENDS:
            return self._tools.ended(id_, end, state.calls.batch, origin, at)
        return ()

    def _note_rejection(self, offset: int) -> None:
        if self._state.rejected is None:
            self._state.objection, self._state.rejected = Objection.REJECTION, offset

    def _prompt(self, said: Payload, origin: Origin, at: float) -> Sequence[Event]:
        state, thread = self._state, self._thread()
        state.prompt_row = state.prompt_row or said.type
        if origin.agent or said.type != state.prompt_row:
            return ()
        state.prompts += 1
        # A person can follow up on a scheduled task in its thread.
        is_task, state.has_begun = thread.is_scheduled and not state.has_begun, True
        if is_task or state.is_reviewing or not (text := prompts.typed(said)):
            return ()
        after, rejected = state.objection, state.rejected
        state.objection, state.rejected = Objection.NONE, None
        asked = None if rejected is None else self._earlier.at(rejected).payload
        prompt = Prompt(
            origin=origin,
            id=said.id or f"{state.turn or thread.id}:prompt:{state.prompts}",
            at=at,
            text=text,
            after=after,
            rejected=prompts.rejected_command(asked, state.cwd) if asked else "",
            headless=thread.is_headless,
        )
        return [prompt]

    def _reply(self, row: Row) -> Sequence[Event]:
        state, thread = self._state, self._thread()
        state.objection, state.rejected = Objection.NONE, None
        if thread.origin.agent or not (text := both_ends(rows.text(row.payload.content))):
            return ()
        # A reply's own id is often missing, and is the same for every review.
        state.replies += 1
        id_ = f"{state.turn or thread.id}:reply:{state.replies}"
        return [Reply(origin=thread.origin, id=id_, at=self._at(row), text=text)]

    def _add_thread(self, thread: Thread) -> None:
        state = self._state
        is_new = all(known.id != thread.id for known in state.threads)
        if is_new and len(state.threads) < _MOST_THREADS:
            state.threads.append(thread)
        state.cwd = state.cwd or thread.origin.folder

    def _thread(self) -> Thread:
        if self._state.threads:
            return self._state.threads[self._state.current]
        # The first row is damaged, but the file's name ends with the thread's id.
        id_ = self._path.stem[-36:].encode(errors="replace").decode()
        return Thread(id_, Origin("codex", id_, self._state.cwd), has_items=False)

    def _at(self, row: Row) -> float:
        self._state.at = seconds(row.timestamp, self._state.at)
        return self._state.at


def _unused_row(line: bytes) -> Row:
    """Return only the types of a row that failed to decode, or raise if it is a needed one.

    A type of row that we do not read may give the usual keys another shape.
    """
    outline = decode(rows.OUTLINE, line)
    kind = getattr(outline.payload, "type", "")
    is_notice, is_response = outline.type == "event_msg", outline.type == "response_item"
    if (is_notice and kind in _NOTICES) or (is_response and kind in _CALLS | _OUTPUTS):
        raise BrokenLineError
    return Row(outline.type, Payload(kind))
