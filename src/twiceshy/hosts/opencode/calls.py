"""Turns a message part that holds a tool call and its result into events."""

from twiceshy.core.events import (
    Dialect,
    Event,
    FileEdit,
    Origin,
    Outcome,
    ShellCall,
    SkillLoad,
    ToolCall,
)
from twiceshy.hook.dialects import is_unique
from twiceshy.hook.dialects import opencode as dialect
from twiceshy.hook.guard_paths import patched
from twiceshy.hosts import tools
from twiceshy.hosts.jsonl import attempt, from_milliseconds
from twiceshy.hosts.opencode import rows
from twiceshy.hosts.opencode.rows import Input, Part, Result, State


class Call:
    def __init__(self, part: Part, state: State, origin: Origin, asked_at: float) -> None:
        self.tool, self.state, self._origin = part.tool, state, origin
        self.given = attempt(rows.INPUT, state.input) or Input()
        self.given.file_path = self.given.file_path or self.given.path
        self.at = from_milliseconds(state.time.end or 0, from_milliseconds(asked_at))
        self.id = part.call
        if not is_unique(part.call):
            self.id += f"@{state.time.start or asked_at:.0f}"
        self._batch = f"{asked_at:.0f}"

    @property
    def command(self) -> str:
        return self.given.command if self.tool == dialect.SHELL else ""

    def events(self, watched: tools.Watched, has_powershell: bool) -> list[Event]:
        if self.state.status not in ("completed", "error"):
            return []
        if self.tool == dialect.SHELL:
            return [self._shell(has_powershell)] if self.command else []
        origin, outcome = self._origin, self._outcome()
        if self.tool in dialect.EDITORS:
            paths = tuple(filter(None, [self.given.file_path, *patched(self.given.patch_text)]))
            edit = FileEdit(origin=origin, id=self.id, at=self.at, paths=paths)
            return [edit] if paths and outcome is Outcome.OK else []
        if outcome is Outcome.OK and (path := self._skill()):
            return [SkillLoad(origin=origin, id=self.id, at=self.at, path=path)]
        tool, error = dialect.tool_name(self.tool), self.state.error
        if outcome is Outcome.OK:
            outcome, error = tools.outcome_of_reply(tool, self._output)
        if not tools.is_reported(watched, tool, outcome):
            return []
        call = ToolCall(
            origin=origin,
            id=self.id,
            at=self.at,
            tool=tool,
            arguments=tools.arguments(self.state.input),
            outcome=outcome,
            output=error if outcome is Outcome.FAILED else "",
            batch=self._batch,
        )
        return [call]

    def _outcome(self) -> Outcome:
        if self.state.status == "completed":
            return Outcome.OK
        if self.state.error.startswith(dialect.ABORTED):
            return Outcome.INTERRUPTED
        return Outcome.NOT_RUN if self.state.error.startswith(dialect.NEVER_RAN) else Outcome.FAILED

    def _skill(self) -> str:
        if self.tool == "skill" and (folder := self._result().dir):
            return f"{folder}/SKILL.md"
        path = self.given.file_path
        return path if self.tool == "read" and path.endswith("SKILL.md") else ""

    def _output(self) -> str:
        return attempt(rows.TEXT, self.state.output) or ""

    def _result(self) -> Result:
        return attempt(rows.RESULT, self.state.metadata) or Result()

    def _shell(self, has_powershell: bool) -> ShellCall:
        """Return the event for a shell call.

        A command that fails is "completed" too. An error means that it was not allowed to run.
        """
        outcome, result, output = self._outcome(), self._result(), ""
        if outcome is Outcome.FAILED:
            outcome = Outcome.NOT_RUN
        elif outcome is Outcome.OK:
            # The copy in the metadata lacks what plugins have added, our hints included.
            output = result.output or ""
            if result.output is None:
                output = self._output()
            if result.exit != 0:
                outcome = Outcome.INTERRUPTED if result.exit is None else Outcome.FAILED
        is_powershell = has_powershell and "bash: " not in output
        return ShellCall(
            origin=self._origin,
            id=self.id,
            at=self.at,
            command=self.command,
            cwd=dialect.working_folder(self._origin.folder, self.given.workdir or ""),
            outcome=outcome,
            output="" if output == "(no output)" else output,
            exit_code=result.exit,
            batch=self._batch,
            dialect=Dialect.POWERSHELL if is_powershell else Dialect.POSIX,
        )
