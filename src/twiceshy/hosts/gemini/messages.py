"""From a chat's messages to events.

A message is written again each time it changes. When the host shortens the history, it also
writes its summary as the user's words, and what it keeps under new ids. Only the next message
tells these from a prompt: a model's own answer follows a prompt, and a copy follows a copy.
"""

from collections.abc import Callable
from pathlib import Path

import msgspec

from twiceshy.core.events import Compaction, Event, Objection, Origin, Prompt, Reply
from twiceshy.hook.dialects.gemini import typed
from twiceshy.hosts import tools
from twiceshy.hosts.gemini import calls, rows
from twiceshy.hosts.gemini.project import Project
from twiceshy.hosts.gemini.rows import Row
from twiceshy.hosts.jsonl import UnknownLineError, seconds, trim
from twiceshy.hosts.markup import both_ends, without_wrapping

_NOT_TYPED = (
    "<session_context>",
    "[System: ",
    "Here is a summary of changes in the user's editor context",
    "Here is the user's editor context",
    "I ran the following shell command:",
    "System: P",
    "This is the Gemini CLI. We are setting up",
)
_STEERING = "User steering update:\n<user_input>"
_AFTER_SUMMARY = "Got it. Thanks for the additional context!"
_MOST_REMEMBERED = 64


class _State(msgspec.Struct, forbid_unknown_fields=True):
    origin: Origin | None = None
    at: float = 0.0  # of the last event, for a row that has no time
    done: dict[str, None] = {}  # the latest messages and calls that were reported
    prompt: int | None = None  # the offset of one that waits for the next message
    watched: tools.Watched = {}
    objection: Objection = Objection.NONE  # since the agent last did anything
    rejected: tuple[int, str] | None = None  # the offset and id of the call objected to


_STATE = msgspec.msgpack.Decoder(_State)


class Messages:
    def __init__(self, path: Path, state: bytes, earlier: Callable[[int], Row]) -> None:
        self._path, self._project, self._earlier = path, Project(path), earlier
        self._state = _STATE.decode(state) if state else _State()

    def state(self) -> bytes:
        return msgspec.msgpack.encode(self._state)

    def begin(self, header: Row) -> Origin:
        """Set the chat's origin from its header, once, and return it.

        A subagent's chat is filed under its parent's id.
        """
        if self._state.origin is None:
            session, agent = header.session_id or _name(self._path), ""
            if header.kind == "subagent":
                is_filed = self._path.parent.parent.name == "chats"
                session, agent = _name(self._path.parent) if is_filed else session, session
            folder = self._project.folder(header.project_hash)
            self._state.origin = Origin("gemini", session, folder, agent)
        return self._state.origin

    def read(self, row: Row, offset: int) -> list[Event]:
        state = self._state
        origin = state.origin or self.begin(row)
        row.id = row.id or f"{origin.session}:{offset}"
        if row.type == "gemini":
            return self._answer(row, offset, origin)
        if row.type == "user":
            if origin.agent or not _said(row)[0] or not self._is_new(row.id):
                return []
            events, state.prompt = self._prompt(origin), offset
            return events
        if row.type not in rows.NOTICES:
            raise UnknownLineError
        events = self._prompt(origin)
        if rows.texts(row.content) == ["Request cancelled."] and self._is_new(row.id):
            state.objection = state.objection or Objection.INTERRUPT
        return events

    def _answer(self, row: Row, offset: int, origin: Origin) -> list[Event]:
        state, text = self._state, "\n".join(rows.texts(row.content))
        if not row.model and not row.tool_calls and rows.is_parts(row.content):
            state.prompt = None
            is_summary = text == _AFTER_SUMMARY and self._is_new(row.id)
            return [Compaction(origin=origin, id=row.id, at=self._at(row))] if is_summary else []
        events = self._prompt(origin)
        if self._is_new(row.id):
            state.objection, state.rejected = Objection.NONE, None
        if text.strip() and not origin.agent and self._is_new(f"{row.id}:said"):
            events.append(Reply(origin=origin, id=row.id, at=self._at(row), text=both_ends(text)))
        for number, call in enumerate(row.tool_calls or ()):
            call.id = call.id or f"{row.id}:{number}"
            if call.status not in calls.ENDED or not self._is_new(call.id):
                continue
            state.at = seconds(call.timestamp or row.timestamp, state.at)
            if event := calls.event(call, origin, state.at, row.id, state.watched):
                events.append(event)
            if not state.rejected and calls.is_rejected(call):
                state.objection, state.rejected = Objection.REJECTION, (offset, call.id)
            elif call.status == "cancelled":  # its notice can come before it
                state.objection = state.objection or Objection.INTERRUPT
        return events

    def _prompt(self, origin: Origin) -> list[Event]:
        state = self._state
        if (offset := state.prompt) is None:
            return []
        after, rejected = state.objection, state.rejected
        state.prompt, state.objection, state.rejected = None, Objection.NONE, None
        row = self._earlier(offset)
        asked = (
            [one for one in self._earlier(rejected[0]).tool_calls or () if one.id == rejected[1]]
            if rejected
            else []
        )
        said, is_steering = _said(row)
        prompt = Prompt(
            origin=origin,
            id=row.id or f"{origin.session}:{offset}",
            at=self._at(row),
            text=without_wrapping(said),
            after=after,
            rejected=calls.command_of(asked[0]) if asked else "",
            headless=not is_steering and self._project.is_headless(said),
        )
        return [prompt] if prompt.text else []

    def _is_new(self, id_: str) -> bool:
        done = self._state.done
        is_new, done[id_] = id_ not in done, None
        trim(done, _MOST_REMEMBERED)
        return is_new

    def _at(self, row: Row) -> float:
        self._state.at = seconds(row.timestamp, self._state.at)
        return self._state.at


def _said(row: Row) -> tuple[str, bool]:
    """What a person may have typed, and whether that was while the agent worked."""
    parts = rows.texts(row.display_content) or rows.texts(row.content)
    for part in parts:
        if part.startswith(_STEERING):
            return part[len(_STEERING) :].rpartition("</user_input>")[0].strip(), True
    # Later parts are files and hooks' context, and text beside a tool's result is the tool's.
    text = typed(parts[0]) if parts else ""
    is_typed = text and not text.startswith(_NOT_TYPED) and not rows.has_result(row.content)
    return text if is_typed else "", False


def _name(path: Path) -> str:
    return path.stem.encode(errors="replace").decode()
