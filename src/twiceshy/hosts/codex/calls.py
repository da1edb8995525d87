"""Pairing Codex's calls with their results, which can come late, in pieces, or twice."""

from typing import TypeVar

from msgspec import Struct

from twiceshy.core.events import Event, FileEdit, Origin, Outcome, ShellCall
from twiceshy.hosts.codex import results, rows
from twiceshy.hosts.codex.requests import (
    CELL,
    SHELL_TOOLS,
    Request,
    requests_in,
    resolved,
    script_of,
    tool_of,
)
from twiceshy.hosts.codex.results import Result
from twiceshy.hosts.codex.rows import Payload, Row
from twiceshy.hosts.jsonl import EarlierRows, decode, trim

T = TypeVar("T")

_CTRL_C = "\x03"
_MOST_OPEN_CALLS = 128
_MOST_PIECES = 32
_MOST_CELLS = 16
_MOST_REPORTED = 32


class _Call(Struct, array_like=True):
    """A call's row and the rows that answered it, by offset."""

    id: str
    offset: int
    cwd: str
    batch: str
    is_cell: bool
    outputs: list[int] = []
    has_items: bool = False  # items report this cell's commands, so its output must not


class _Process(Struct, array_like=True):
    """A command that outlived its call."""

    number: str
    pieces: list[tuple[_Call, int]]  # the request that started it, then those that polled it
    interrupted: bool = False
    is_stale: bool = False  # a turn has ended since it was last heard of


class CallState(Struct):
    batch: str = ""
    open: dict[str, _Call] = {}
    waiting: dict[str, _Call] = {}  # cells that go on, by the id that `wait` is given
    running: dict[str, _Process] = {}
    cells: list[tuple[float, _Call]] = []  # the latest, with their times
    reported: dict[str, None] = {}  # from raw rows, in case an item follows


class Calls:
    """Each method takes the origin and time of the row being read, for the events it completes."""

    def __init__(self, state: CallState, earlier: EarlierRows[Row]) -> None:
        self._state = state
        self._earlier = earlier

    def begin(self, call: Payload, offset: int, cwd: str, at: float) -> None:
        state, id_, tool = self._state, call.call_id or "", tool_of(call)
        # A response's calls are all written before the first of their outputs.
        state.batch = state.batch or id_
        state.open[id_] = _Call(id_, offset, cwd, state.batch, tool == CELL)
        trim(state.open, _MOST_OPEN_CALLS)
        if tool == CELL:
            state.cells = [*state.cells[1 - _MOST_CELLS :], (at, state.open[id_])]
        elif tool == "write_stdin":
            request = requests_in(call)[0]
            if _CTRL_C in (request.chars or "") and (polled := self._polled(request)):
                state.running[polled].interrupted = True

    def answer(
        self, output: Payload, offset: int, has_items: bool, origin: Origin, at: float
    ) -> list[Event]:
        state = self._state
        state.batch = ""
        call = state.open.pop(output.call_id or "", None)
        if call is None:
            return []
        if not call.is_cell and (request := self._requests(call)[0]).tool == "wait":
            call = state.waiting.pop(str(request.cell_id), None)
            if call is None:
                return []
        call.outputs = _capped([*call.outputs, offset])
        if call.is_cell:
            texts = rows.texts(output.output)
            if cell := results.running_cell(texts):
                state.waiting[cell] = call
                trim(state.waiting, _MOST_CELLS)
                return []
            # A refused command gets no item.
            if call.has_items or (has_items and not results.cell_refusal(texts)):
                return []
        requests = self._requests(call) if call.is_cell else [request]
        events = (
            self._take((call, index), request, result, origin, at)
            for index, (request, result) in enumerate(
                zip(requests, self._results(call, len(requests)), strict=True)
            )
        )
        return [event for event in events if event]

    def _take(
        self, piece: tuple[_Call, int], request: Request, result: Result, origin: Origin, at: float
    ) -> Event | None:
        state, (call, index) = self._state, piece
        if request.tool == "write_stdin":
            id_ = self._polled(request)
            if id_ is None or not (result.process or result.exit_code is not None):
                return None
            process = state.running[id_]
            process.is_stale = False
            if result.output:
                process.pieces = _capped([*process.pieces, piece])
            return None if result.process else self._finish(id_, result, origin, at)
        id_ = f"{call.id}:{index}" if index else call.id
        command = request.script(call.cwd)[0] if request.tool in SHELL_TOOLS else ""
        if not call.is_cell and (
            request.tool == "apply_patch" or command.startswith("apply_patch")
        ):
            folder = request.folder(call.cwd)
            paths = tuple(resolved(path, folder) for path in results.patched_files(result.output))
            self._note_reported(id_)
            return FileEdit(origin=origin, id=id_, at=at, paths=paths) if paths else None
        if not command:
            return None
        if result.process:
            state.running[id_] = _Process(result.process, [piece])
            trim(state.running, _MOST_OPEN_CALLS)
            return None
        return self._report(id_, call, request, result, origin, at)

    def command_ended(
        self, id_: str, end: Payload, started: float, cwd: str, origin: Origin, at: float
    ) -> list[Event]:
        """A `CommandExecution` item, or the `exec_command_end` that came before items."""
        state = self._state
        source = bytes(end.source)
        if id_ in state.reported or source in (b'"user_shell"', b'"unified_exec_interaction"'):
            return []
        result = results.exited(end.exit_code, rows.text(end.aggregated_output))
        if (status := bytes(end.status)) == b'"declined"':
            result = Result(Outcome.NOT_RUN, result.output)
        elif status == b'"failed"' and end.exit_code is None:
            result.outcome = Outcome.FAILED
        if id_ in state.running:
            return [self._finish(id_, result, origin, at, is_whole=bool(result.output))]
        cwd = resolved(end.cwd or "", cwd)
        command, dialect = script_of(end.command or "", None, cwd)
        call = state.open.pop(id_, None) or self._cell_at(started)
        if not command:
            return []
        event = ShellCall(
            origin=origin,
            id=id_,
            at=at,
            command=command,
            cwd=cwd,
            outcome=result.outcome,
            output=_tidy(result.output),
            exit_code=result.exit_code,
            batch=call.batch if call else id_,
            dialect=dialect,
            escalated=call is not None and self._escalated(call, command),
        )
        return [event]

    def patch_ended(
        self, id_: str, end: Payload, cwd: str, origin: Origin, at: float
    ) -> list[Event]:
        """A `FileChange` item, or the `patch_apply_end` that came before items."""
        self._state.open.pop(id_, None)
        if id_ in self._state.reported or not (end.success or bytes(end.status) == b'"completed"'):
            return []
        changes = decode(rows.CHANGES, end.changes)
        names = (name for old, change in changes.items() for name in (old, change.move_path))
        paths = tuple(resolved(name, cwd) for name in names if name)
        return [FileEdit(origin=origin, id=id_, at=at, paths=paths)] if paths else []

    def turn_ended(self, origin: Origin, at: float) -> list[Event]:
        """Gives up on a command that a whole turn has not asked about."""
        self._state.batch = ""
        events: list[Event] = []
        for id_, process in list(self._state.running.items()):
            if process.is_stale:
                events.append(self._finish(id_, Result(Outcome.UNKNOWN), origin, at))
            process.is_stale = True
        return events

    def _finish(
        self, id_: str, last: Result, origin: Origin, at: float, *, is_whole: bool = False
    ) -> ShellCall:
        process = self._state.running.pop(id_)
        if not is_whole:
            last.output = "".join(
                self._results(call, len(self._requests(call)) if call.is_cell else 1)[index].output
                for call, index in process.pieces
            )
        if process.interrupted and last.outcome is Outcome.FAILED:
            last.outcome = Outcome.INTERRUPTED
        call, index = process.pieces[0]
        return self._report(id_, call, self._requests(call)[index], last, origin, at)

    def _report(
        self, id_: str, call: _Call, request: Request, result: Result, origin: Origin, at: float
    ) -> ShellCall:
        self._note_reported(id_)
        command, dialect = request.script(call.cwd)
        return ShellCall(
            origin=origin,
            id=id_,
            at=at,
            command=command,
            cwd=request.folder(call.cwd),
            outcome=result.outcome,
            output=_tidy(result.output),
            exit_code=result.exit_code,
            batch=call.batch,
            dialect=dialect,
            escalated=request.escalated,
        )

    def _note_reported(self, id_: str) -> None:
        self._state.reported[id_] = None
        trim(self._state.reported, _MOST_REPORTED)

    def _polled(self, request: Request) -> str | None:
        number, running = str(request.session_id), self._state.running
        return next((id_ for id_ in reversed(running) if running[id_].number == number), None)

    def _cell_at(self, started: float) -> _Call | None:
        """The cell that started a command, which is then known to have items."""
        state = self._state
        cell = next((cell for at, cell in reversed(state.cells) if at <= started), None)
        # After the state has been stored, these are no longer one object with `cell`.
        for call in (*state.open.values(), *state.waiting.values()):
            call.has_items |= cell is not None and call.id == cell.id
        return cell

    def _escalated(self, call: _Call, command: str) -> bool:
        asked = self._earlier.at(call.offset).payload
        if b"escalated" not in bytes(asked.input if call.is_cell else asked.arguments):
            return False
        requests = requests_in(asked)
        same = [request for request in requests if request.cmd == command]
        computed = [request for request in requests if not (call.is_cell and request.cmd)]
        return any(request.escalated for request in same or computed)

    def _requests(self, call: _Call) -> list[Request]:
        return requests_in(self._earlier.at(call.offset).payload)

    def _results(self, call: _Call, count: int) -> list[Result]:
        outputs = (self._earlier.at(offset).payload.output for offset in call.outputs)
        texts = [text for output in outputs for text in rows.texts(output)]
        return results.of_cell(texts, count) if call.is_cell else [results.of_call("".join(texts))]


def _capped(pieces: list[T]) -> list[T]:
    """Both ends of a long run of output."""
    return pieces if len(pieces) <= _MOST_PIECES else pieces[:4] + pieces[4 - _MOST_PIECES :]


def _tidy(output: str) -> str:
    return output.rstrip().lstrip("\r\n")
