"""Pairing Codex's calls with their results, which can come late, in pieces, or twice."""

from typing import TypeVar

from twiceshy.core.events import Event, FileEdit, Origin, Outcome, ShellCall
from twiceshy.hosts.codex import results, rows
from twiceshy.hosts.codex.pending import Call, Pending, Process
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
from twiceshy.hosts.jsonl import BrokenLineError, EarlierRows, decode, trim

T = TypeVar("T")

_CTRL_C = "\x03"
_MOST_OPEN_CALLS = 128
_MOST_PIECES = 32
_MOST_CELLS = 16
_MOST_REPORTED = 32
_MOST_SILENT_TURNS = 2


class Calls:
    """Tracks open shell and patch calls, and returns their events as results arrive.

    Methods take the origin and time of the row being read, for the events that they complete.
    """

    def __init__(self, state: Pending, earlier: EarlierRows[Row]) -> None:
        self._state = state
        self._earlier = earlier

    def begin(self, call: Payload, offset: int, cwd: str, at: float) -> None:
        state, id_, tool = self._state, call.call_id or "", tool_of(call)
        # A response's calls are all written before the first of their outputs.
        state.batch = state.batch or id_
        state.open[id_] = Call(id_, offset, cwd, state.batch, tool == CELL)
        trim(state.open, _MOST_OPEN_CALLS)
        if tool == CELL:
            state.cells = [*state.cells[1 - _MOST_CELLS :], (at, state.open[id_])]
        elif tool == "write_stdin":
            request = requests_in(call)[0]
            if _CTRL_C in (request.chars or "") and (polled := self._polled(request)):
                state.running[polled].interrupted = True

    def close(self, output: Payload) -> Call | None:
        """Pop the call that this output answers, or return None if an item has reported it."""
        self._state.batch = ""
        return self._state.open.pop(output.call_id or "", None)

    def answer(
        self, call: Call, offset: int, has_items: bool, origin: Origin, at: float
    ) -> list[Event]:
        if call.is_cell:
            return self._answer_cell(call, offset, has_items, origin, at)
        request = self._requests(call)[0]
        if request.tool == "wait":
            cell = self._state.waiting.pop(str(request.cell_id), None)
            return self._answer_cell(cell, offset, has_items, origin, at) if cell else []
        call.outputs = [offset]
        return self._take((call, 0), request, self._results(call)[0], origin, at)

    def _answer_cell(
        self, cell: Call, offset: int, has_items: bool, origin: Origin, at: float
    ) -> list[Event]:
        cell.outputs = _capped([*cell.outputs, offset])
        texts = rows.texts(self._earlier.at(offset).payload.output)
        if waiting := results.running_cell(texts):
            self._state.waiting[waiting] = cell
            trim(self._state.waiting, _MOST_CELLS)
            return []
        # A refused command gets no item.
        if cell.has_items or (has_items and not results.cell_refusal(texts)):
            return []
        events: list[Event] = []
        for index, pair in enumerate(zip(self._requests(cell), self._results(cell), strict=True)):
            events += self._take((cell, index), *pair, origin, at)
        return events

    def _take(
        self, piece: tuple[Call, int], request: Request, result: Result, origin: Origin, at: float
    ) -> list[Event]:
        state, (call, index) = self._state, piece
        if request.tool == "write_stdin":
            id_ = self._polled(request)
            if id_ is None or not (result.process or result.exit_code is not None):
                return []
            process = state.running[id_]
            process.silent_turns = 0
            if result.output:
                process.pieces = _capped([*process.pieces, piece])
            return [] if result.process else [self._finish(id_, result, origin, at)]
        id_ = f"{call.id}:{index}" if index else call.id
        command = request.script(call.cwd)[0] if request.tool in SHELL_TOOLS else ""
        if not call.is_cell and (
            request.tool == "apply_patch" or command.startswith("apply_patch")
        ):
            folder = request.folder(call.cwd)
            paths = tuple(resolved(path, folder) for path in results.patched_files(result.output))
            self._note_reported(id_)
            return [FileEdit(origin=origin, id=id_, at=at, paths=paths)] if paths else []
        if not command:
            return []
        if result.process:
            state.running[id_] = Process(result.process, [piece])
            trim(state.running, _MOST_OPEN_CALLS)
            return []
        return [self._report(id_, call, request, result, origin, at)]

    def command_ended(
        self, id_: str, end: Payload, started: float, cwd: str, origin: Origin, at: float
    ) -> list[Event]:
        """Return the event for a `CommandExecution` item, or the older `exec_command_end`."""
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
        """Return the edit for a `FileChange` item, or the older `patch_apply_end`."""
        self._state.open.pop(id_, None)
        if id_ in self._state.reported or not (end.success or bytes(end.status) == b'"completed"'):
            return []
        changes = decode(rows.CHANGES, end.changes)
        names = (name for old, change in changes.items() for name in (old, change.move_path))
        paths = tuple(resolved(name, cwd) for name in names if name)
        return [FileEdit(origin=origin, id=id_, at=at, paths=paths)] if paths else []

    def turn_started(self, origin: Origin, at: float) -> list[Event]:
        """Report commands that have been silent for several turns, with an unknown outcome.

        An exit code often comes a turn late, or never.
        """
        self._state.batch = ""
        events: list[Event] = []
        for id_, process in list(self._state.running.items()):
            process.silent_turns += 1
            if process.silent_turns > _MOST_SILENT_TURNS:
                events.append(self._finish(id_, Result(Outcome.UNKNOWN), origin, at))
        return events

    def _finish(
        self, id_: str, last: Result, origin: Origin, at: float, *, is_whole: bool = False
    ) -> ShellCall:
        process = self._state.running.pop(id_)
        if not is_whole:
            last.output = "".join(
                _nth(self._results(call), index).output for call, index in process.pieces
            )
        if process.interrupted and last.outcome is Outcome.FAILED:
            last.outcome = Outcome.INTERRUPTED
        call, index = process.pieces[0]
        return self._report(id_, call, _nth(self._requests(call), index), last, origin, at)

    def _report(
        self, id_: str, call: Call, request: Request, result: Result, origin: Origin, at: float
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

    def _cell_at(self, started: float) -> Call | None:
        """Return the code cell that started a command at this time, and mark it as having items."""
        state = self._state
        cell = next((cell for at, cell in reversed(state.cells) if at <= started), None)
        # After the state has been stored, these are no longer one object with `cell`.
        for call in (*state.open.values(), *state.waiting.values()):
            call.has_items |= cell is not None and call.id == cell.id
        return cell

    def _escalated(self, call: Call, command: str) -> bool:
        asked = self._earlier.at(call.offset).payload
        if b"escalated" not in bytes(asked.input if call.is_cell else asked.arguments):
            return False
        requests = requests_in(asked)
        same = [request for request in requests if request.cmd == command]
        computed = [request for request in requests if not (call.is_cell and request.cmd)]
        return any(request.escalated for request in same or computed)

    def _requests(self, call: Call) -> list[Request]:
        return requests_in(self._earlier.at(call.offset).payload)

    def _results(self, call: Call) -> list[Result]:
        if not call.is_cell:
            return [results.of_call(rows.text(self._earlier.at(call.outputs[0]).payload.output))]
        outputs = (self._earlier.at(offset).payload.output for offset in call.outputs)
        texts = [text for output in outputs for text in rows.texts(output)]
        return results.of_cell(texts, len(self._requests(call)))


def _nth(items: list[T], index: int) -> T:
    if index >= len(items):  # the row has been rewritten since it was first read
        raise BrokenLineError
    return items[index]


def _capped(pieces: list[T]) -> list[T]:
    """Return the pieces of output, keeping only the first and last ones if there are too many."""
    return pieces if len(pieces) <= _MOST_PIECES else pieces[:4] + pieces[4 - _MOST_PIECES :]


def _tidy(output: str) -> str:
    return output.rstrip().lstrip("\r\n")
