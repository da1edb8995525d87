"""Qwen Code's transcripts: rows with Claude Code's ids, around Gemini's parts."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
from msgspec import Raw, Struct
from msgspec.json import Decoder

from twiceshy.core.events import (
    Compaction,
    Event,
    FileEdit,
    Objection,
    Origin,
    Outcome,
    Prompt,
    Reply,
    ShellCall,
    SkillLoad,
    ToolCall,
)
from twiceshy.hook.dialects import is_unique, within, without_hints
from twiceshy.hook.dialects.gemini import ran
from twiceshy.hook.dialects.qwen import EDITORS, SHELL, is_interactive
from twiceshy.hosts import tools
from twiceshy.hosts.jsonl import (
    NULL,
    EarlierRows,
    UnknownLineError,
    attempt,
    decode,
    seconds,
    trim,
)
from twiceshy.hosts.markup import both_ends

_MOST_OPEN_CALLS = 256
_CANCELLED = "[Operation Cancelled]"
_REJECTED = f"{_CANCELLED} Reason: User did not allow tool call"
_SKILL_FOLDER = "Base directory for this skill: "


class _Call(Struct):
    id: str = ""
    name: str = ""
    args: Raw = NULL


class _Response(Struct):
    id: str = ""
    response: Raw = NULL


class _Part(Struct, rename="camel"):
    text: str = ""
    thought: bool = False
    function_call: _Call | None = None
    function_response: _Response | None = None


class _Message(Struct):
    parts: list[_Part]


class _Row(Struct, rename="camel"):
    type: str
    subtype: str = ""
    provenance: str = "real_user"  # which older releases do not record
    uuid: str = ""
    session_id: str = ""
    agent_id: str = ""
    timestamp: str | None = None
    cwd: str = ""
    git_branch: str | None = None
    message: _Message | None = None
    system_payload: Raw = NULL


class _Payload(Struct, rename="camel"):
    display_text: str = ""
    sent_to_model: bool = False


class _Arguments(Struct):
    command: str = ""
    directory: str | None = None
    file_path: str = ""
    notebook_path: str = ""


class _Result(Struct):
    output: str = ""
    error: str = ""


class _State(Struct, forbid_unknown_fields=True):
    folder: str = ""
    at: float = 0.0
    calls: dict[str, int] = {}  # the offset of each call that has no result yet
    watched: tools.Watched = {}
    objection: Objection = Objection.NONE
    rejected: tuple[int, str] | None = None  # the offset and id of the call objected to
    awaits_template: bool = False  # the next prompt is what a /command expanded to


_ROW, _PAYLOAD = Decoder(_Row), Decoder(_Payload)
_ARGUMENTS, _RESULT = Decoder(_Arguments), Decoder(_Result)


def recognises(line: bytes) -> bool:
    row = attempt(_ROW, line) if b'"parentUuid"' in line and b'"parts"' in line else None
    return bool(row and row.session_id and row.message)


def companions(path: Path) -> list[Path]:
    """Return the transcripts of the session's subagents."""
    return sorted((path.parent.parent / "subagents" / path.stem).glob("agent-*.jsonl"))


class Reader:
    def __init__(self, path: Path, state: bytes) -> None:
        self._state = msgspec.msgpack.decode(state, type=_State) if state else _State()
        self._earlier = EarlierRows(path, _ROW)
        self._headless = not is_interactive(str(path))

    def state(self) -> bytes:
        return msgspec.msgpack.encode(self._state)

    def read(self, line: bytes, offset: int) -> Sequence[Event]:
        row, state = decode(_ROW, line), self._state
        if row.type not in ("user", "assistant", "tool_result", "system"):
            raise UnknownLineError
        state.folder, state.at = state.folder or row.cwd, seconds(row.timestamp, state.at)
        parts = row.message.parts if row.message else []
        if row.type == "tool_result":
            responses = filter(None, (part.function_response for part in parts))
            return [event for one in responses for event in self._finish(row, one)]
        if row.type == "assistant":
            self._earlier.keep(offset, row, len(line))
            return self._assistant(row, parts, offset)
        if row.agent_id:
            return ()
        payload = attempt(_PAYLOAD, row.system_payload) or _Payload()
        if row.type == "user":
            # Later parts are files that the prompt names with `@`, and what hooks added.
            return self._prompt(row, payload.display_text or (parts[0].text if parts else ""))
        if row.subtype == "slash_command" and payload.sent_to_model:
            state.awaits_template = True
        if row.subtype == "chat_compression":
            return [Compaction(origin=self._origin(row), id=row.uuid, at=state.at)]
        return ()

    def _assistant(self, row: _Row, parts: list[_Part], offset: int) -> list[Event]:
        state = self._state
        state.objection, state.rejected, state.awaits_template = Objection.NONE, None, False
        state.calls |= {part.function_call.id: offset for part in parts if part.function_call}
        trim(state.calls, _MOST_OPEN_CALLS)
        text = both_ends("".join(part.text for part in parts if not part.thought).strip())
        if not text or row.agent_id:
            return []
        return [Reply(origin=self._origin(row), id=row.uuid, at=state.at, text=text)]

    def _prompt(self, row: _Row, text: str) -> list[Event]:
        state = self._state
        is_typed = row.provenance == "real_user" and row.subtype in ("", "mid_turn_user_message")
        is_template, state.awaits_template = state.awaits_template, False
        if not is_typed or is_template or not text.strip():
            return []
        rejected = self._call(*state.rejected).args if state.rejected else NULL
        prompt = Prompt(
            origin=self._origin(row),
            id=row.uuid,
            at=state.at,
            text=text.strip(),
            after=state.objection,
            rejected=(attempt(_ARGUMENTS, rejected) or _Arguments()).command,
            headless=self._headless,
        )
        state.objection, state.rejected = Objection.NONE, None
        return [prompt]

    def _call(self, offset: int, id: str) -> _Call:
        message = self._earlier.at(offset).message
        calls = (part.function_call for part in (message.parts if message else ()))
        return next((call for call in calls if call and call.id == id), _Call())

    def _finish(self, row: _Row, response: _Response) -> Iterator[Event]:
        state = self._state
        if (offset := state.calls.pop(response.id, None)) is None:
            return
        call, batch = self._call(offset, response.id), self._earlier.at(offset).uuid
        given = attempt(_ARGUMENTS, call.args) or _Arguments()
        result = attempt(_RESULT, response.response) or _Result()
        origin, at = self._origin(row), state.at
        id = call.id if is_unique(call.id) else f"{call.id}@{batch}"
        outcome = Outcome.FAILED if result.error else Outcome.OK
        if result.error.startswith(_REJECTED):
            outcome = Outcome.NOT_RUN
            state.objection, state.rejected = Objection.REJECTION, (offset, call.id)
        elif result.error.startswith(_CANCELLED):
            outcome, state.objection = Outcome.INTERRUPTED, state.objection or Objection.INTERRUPT

        if call.name == SHELL:
            outcome, output, code = _shell_result(result, outcome)
            yield ShellCall(
                origin=origin,
                id=id,
                at=at,
                command=given.command,
                cwd=within(row.cwd or state.folder, given.directory or ""),
                outcome=outcome,
                output=output,
                exit_code=code,
                batch=batch,
            )
        elif call.name in EDITORS:
            if outcome is Outcome.OK and (path := given.file_path or given.notebook_path):
                yield FileEdit(origin=origin, id=id, at=at, paths=(path,))
        elif outcome is Outcome.OK and (path := _skill_loaded(call.name, given, result)):
            yield SkillLoad(origin=origin, id=id, at=at, path=path)
        else:
            error = without_hints(result.error)
            if outcome is Outcome.OK:
                outcome, error = tools.outcome_of_reply(call.name, lambda: result.output)
            if tools.is_reported(state.watched, call.name, outcome):
                yield ToolCall(
                    origin=origin,
                    id=id,
                    at=at,
                    tool=call.name,
                    arguments=tools.arguments(call.args),
                    outcome=outcome,
                    output=error if outcome is Outcome.FAILED else "",
                    batch=batch,
                )

    def _origin(self, row: _Row) -> Origin:
        branch = row.git_branch or ""
        folder = self._state.folder
        return Origin("qwen", row.session_id, folder, row.agent_id, "", bool(branch), branch)


def _shell_result(result: _Result, outcome: Outcome) -> tuple[Outcome, str, int | None]:
    """Return a command's outcome, output and exit code. Only one that ended has a frame."""
    if ended := ran(result.error or result.output):
        output, code = ended
        return {None: Outcome.INTERRUPTED, 0: Outcome.OK}.get(code, Outcome.FAILED), output, code
    unframed = {Outcome.FAILED: Outcome.NOT_RUN, Outcome.OK: Outcome.UNKNOWN}
    return unframed.get(outcome, outcome), "", None


def _skill_loaded(tool: str, given: _Arguments, result: _Result) -> str:
    if tool == "skill" and result.output.startswith(_SKILL_FOLDER):
        return result.output.removeprefix(_SKILL_FOLDER).partition("\n")[0] + "/SKILL.md"
    return given.file_path if tool == "read_file" and given.file_path.endswith("SKILL.md") else ""
