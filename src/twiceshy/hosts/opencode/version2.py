"""The sessions of OpenCode 2, which keeps a whole message in one row.

Each is put into version 1's shape, so that a session which was copied over yields the same events.
"""

import sqlite3
from collections.abc import Callable, Iterator
from functools import cache, partial

import msgspec
from msgspec import Raw, Struct
from msgspec.json import Decoder

from twiceshy.hook.dialects import opencode as dialect
from twiceshy.hook.dialects import without_hints
from twiceshy.hosts.jsonl import NULL, attempt
from twiceshy.hosts.opencode import conversation
from twiceshy.hosts.opencode.conversation import Message
from twiceshy.hosts.opencode.rows import Failure, Info, Session, Time
from twiceshy.hosts.transcripts import Batch, Place

LISTING = """
    SELECT id, parent_id AS parent,
        1 + 8192 * (SELECT count(*) FROM session_message WHERE session_id = session_v2.id) AS size,
        max(time_updated, coalesce((
            SELECT time_updated FROM session_message WHERE session_id = session_v2.id
            ORDER BY time_created DESC, id DESC LIMIT 1
        ), 0)) AS modified
    FROM session_v2
"""
_SESSION = """
    SELECT CAST(directory AS TEXT), CAST(version AS TEXT), CAST(project_id AS TEXT),
        CAST(parent_id AS TEXT)
    FROM session_v2 WHERE id = ?
"""
_MESSAGES = """
    SELECT CAST(time_created AS INTEGER), CAST(id AS TEXT), type, CAST(data AS BLOB)
    FROM session_message
    WHERE session_id = ? AND time_created >= ? AND id IS NOT NULL
        AND type IN ('user', 'assistant', 'compaction')
    ORDER BY time_created, id
"""
_DECLINED = "The user declined this tool call"


class _Error(Struct):
    type: str = ""
    message: str = ""


class _Text(Struct):
    text: str = ""


class _Result(Struct):
    exit: int | None = None
    directory: str = ""  # a skill's


class _State(Struct):
    status: str = ""
    input: Raw = NULL
    content: list[_Text] = []
    metadata: Raw = NULL
    error: _Error | None = None


class _Times(Struct, frozen=True):
    created: float = 0
    ran: float = 0
    completed: float | None = None


class _Content(Struct):
    type: str
    text: str = ""
    id: str = ""
    name: str = ""
    state: Raw = NULL  # in text, this is the provider's
    time: _Times = _Times()


class _Row(Struct):
    time: Time = Time()
    text: str = ""
    status: str = ""
    content: list[_Content] = []
    error: _Error | None = None


_ROW, _STATE, _RESULT = Decoder(_Row), Decoder(_State), Decoder(_Result)


def read(db: sqlite3.Connection, id: str, place: Place) -> Batch:
    if (session := _session(db, id)) is None:
        return Batch(place=place)
    history = cache(dialect.prompt_history)
    found = db.execute(_MESSAGES, (id, conversation.progress(place).last[0]))
    messages = _messages(found, lambda text: dialect.was_typed(text, history()))
    top = conversation.top(session, partial(_session, db))
    return conversation.batch(session, top, messages, place)


def _session(db: sqlite3.Connection, id: str) -> Session | None:
    if (row := db.execute(_SESSION, (id,)).fetchone()) is None:
        return None
    directory, version, project, parent = row
    return Session(id, directory or "", version or "", parent, project or "global")


def _messages(found: sqlite3.Cursor, was_typed: Callable[[str], bool]) -> Iterator[Message]:
    for made, id, kind, data in found:
        key, row = (made, id), attempt(_ROW, data or b"")
        if row is None:
            yield Message(key, None, list)
        elif kind == "user":
            info = Info("user", time=row.time, headless=not was_typed(row.text))
            yield Message(key, info, partial(_parts, [_Content("text", row.text)]))
        elif kind == "assistant":
            is_aborted = row.error and row.error.type == "aborted"
            error = Failure(conversation.ABORTED if is_aborted else "") if row.error else None
            info = Info("assistant", time=row.time, error=error)
            yield Message(key, info, partial(_parts, row.content))
        elif row.status == "completed":
            time = Time(row.time.created, completed=row.time.created)
            yield Message(key, Info("assistant", time=time, summary=Raw(b"true")), list)


def _parts(contents: list[_Content]) -> list[bytes]:
    return [
        msgspec.json.encode(
            _call(one) if one.type == "tool" else {"type": one.type, "text": one.text}
        )
        for one in contents
    ]


def _call(call: _Content) -> dict[str, object]:
    """The first text is the output. Any after it is the host's remark, or a plugin's."""
    state = attempt(_STATE, call.state) or _State()
    result = attempt(_RESULT, state.metadata) or _Result()
    return {
        "type": "tool",
        "tool": dialect.RENAMED.get(call.name, call.name),
        "callID": call.id,
        "state": {
            "status": state.status,
            "input": state.input,
            "output": state.content[0].text if state.content else "",
            "metadata": {"exit": result.exit, "dir": result.directory},
            "error": _error(state.error) if state.error else "",
            "time": {"start": call.time.ran or call.time.created, "end": call.time.completed or 0},
        },
    }


def _error(error: _Error) -> str:
    """A rejection's own words are dropped, since `opencode run` writes some in the user's name."""
    if error.message == _DECLINED:
        return dialect.REJECTED
    known = {"aborted": dialect.ABORTED, "permission.rejected": dialect.FORBIDDEN}
    return known.get(error.type) or without_hints(error.message)
