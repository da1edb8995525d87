"""Reads CodeBuddy's transcripts, which are filed like Claude Code's but have different rows."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from twiceshy.core.events import Compaction, Event, Objection, Origin, Prompt, Reply
from twiceshy.hosts import tools
from twiceshy.hosts.codebuddy import calls, rows
from twiceshy.hosts.codebuddy.rows import Row
from twiceshy.hosts.jsonl import (
    BrokenLineError,
    EarlierRows,
    UnknownLineError,
    attempt,
    decode,
    from_milliseconds,
    trim,
)
from twiceshy.hosts.markup import both_ends, without_wrapping

_MOST_OPEN_CALLS = 256
_LAST_MILLISECOND = 1e14  # a later time is damage, and no calendar can show it
_INTERRUPTS = ("Interrupted by user", "<turn_aborted>", "[Request interrupted")
# A summary quotes earlier prompts, and its tag can be left unclosed.
_SUMMARIES = ("<cb_summary", "<conversation_history_summary")
_NOT_TYPED = (
    "<bash-",
    "<channel ",
    "<command-",
    "<local-command-",
    "<monitor-event",
    "<system-reminder",
    "<task-notification",
    "<teammate-message",
    "Stop hook feedback:",
)


def recognises(line: bytes) -> bool:
    row = attempt(rows.ROW, line) if b'"providerData"' in line else None
    return bool(row and row.type in rows.READ_TYPES and row.session_id and row.timestamp)


def _typed(text: str) -> str:
    """Return the part of a user message that the person typed.

    WorkBuddy wraps a prompt in its context, and CodeBuddy stores it bare.
    """
    if text.lstrip().startswith("<"):
        before, opened, query = text.rpartition("<user_query>")
        # Inside a block that is still open, the tag is a command's output or a quotation.
        if opened and not without_wrapping(before).startswith(_NOT_TYPED):
            text = query.partition("</user_query>")[0]
    text = "" if text.lstrip().startswith(("<command-", "<bash-")) else without_wrapping(text)
    return "" if text.startswith(_NOT_TYPED) else text


class _State(msgspec.Struct, forbid_unknown_fields=True):
    folder: str = ""
    at: float = 0.0
    calls: dict[str, int] = {}  # the offset of each call that has no result yet
    watched: tools.Watched = {}
    objection: Objection = Objection.NONE
    rejected: int | None = None  # the offset of the call objected to


_STATE = msgspec.msgpack.Decoder(_State)


class Reader:
    def __init__(self, host: str, path: Path, state: bytes) -> None:
        self._host = host
        self._state = _STATE.decode(state) if state else _State()
        self._earlier = EarlierRows(path, rows.ROW)
        # A subagent's rows carry a session id that no hook reports.
        named = Path(str(path).encode(errors="replace").decode())
        self._name = named.stem
        self._parent = named.parent.parent.name if named.parent.name == "subagents" else ""
        self._agent = self._name if self._parent or self._name.startswith("agent-") else ""

    def state(self) -> bytes:
        return msgspec.msgpack.encode(self._state)

    def read(self, line: bytes, offset: int) -> Sequence[Event]:
        row, state = attempt(rows.ROW, line), self._state
        kind = row.type if row else decode(rows.TYPED, line).type
        if kind in rows.IGNORED_TYPES:
            return ()
        if kind not in rows.READ_TYPES:
            raise UnknownLineError
        if row is None:
            raise BrokenLineError
        row.id = row.id or f"{self._name}:{offset}"
        state.folder = state.folder or row.cwd or ""
        if row.timestamp and 0 < row.timestamp < _LAST_MILLISECOND:
            state.at = from_milliseconds(row.timestamp, state.at)
        if kind == "function_call_result":
            return self._finish(row)
        if kind == "message":
            return () if self._agent else self._message(row, row.id)
        state.calls[row.call_id] = offset
        trim(state.calls, _MOST_OPEN_CALLS)
        self._earlier.keep(offset, row, len(line))
        state.objection, state.rejected = Objection.NONE, None
        return ()

    def _message(self, row: Row, id_: str) -> Sequence[Event]:
        state, detail, text = self._state, row.provider_data, rows.text_of(row.content).strip()
        if detail.is_compacted or (row.role == "user" and text.startswith(_SUMMARIES)):
            return [Compaction(origin=self._origin(row), id=id_, at=state.at)]
        if text.startswith(_INTERRUPTS):
            state.objection = state.objection or Objection.INTERRUPT
            return ()
        if detail.is_meta or detail.is_compact_internal or detail.agent == "compact":
            return ()
        if row.role == "user":
            return self._prompt(row, _typed(text))
        if row.role != "assistant" or detail.skip_run:  # the host's own notices
            return ()
        state.objection, state.rejected = Objection.NONE, None
        text = both_ends(text)
        return [Reply(origin=self._origin(row), id=id_, at=state.at, text=text)] if text else ()

    def _finish(self, row: Row) -> Sequence[Event]:
        state = self._state
        if (offset := state.calls.pop(row.call_id, None)) is None:
            return ()
        call = self._earlier.at(offset)
        events = calls.events(call, row, self._origin(row), state.at, state.watched)
        if row.status == "incomplete" and (text := calls.text_of(row)).startswith(calls.REJECTED):
            state.objection, state.rejected = Objection.REJECTION, offset
            note = text.partition("the user said:\n")[2].strip()
            # For a person who would rather talk than pick an answer, the host writes the note.
            if not self._agent and call.name != "AskUserQuestion":
                events += self._prompt(row, note)
        return events

    def _prompt(self, row: Row, text: str) -> list[Event]:
        if not text:
            return []
        state = self._state
        after, offset = state.objection, state.rejected
        state.objection, state.rejected = Objection.NONE, None
        rejected = "" if offset is None else calls.command_of(self._earlier.at(offset))
        origin, id_ = self._origin(row), row.id or ""
        return [
            Prompt(origin=origin, id=id_, at=state.at, text=text, after=after, rejected=rejected)
        ]

    def _origin(self, row: Row) -> Origin:
        session = self._parent or row.session_id or self._name
        return Origin(self._host, session, self._state.folder, self._agent)
