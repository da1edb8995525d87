"""The events of a session, in one format for all hosts."""

from enum import StrEnum

from msgspec import Struct

UNKNOWN_FOLDERS = "/unknown"  # a session whose folder cannot be traced is given one under this


class Origin(Struct, frozen=True):
    """The conversation that an event belongs to."""

    host: str
    session: str  # the host's own id, as its hooks report it; a subagent has its parent's
    folder: str  # where the session started
    agent: str = ""  # a subagent's id
    remote: str = ""  # the repository's URL, where the host recorded one
    in_repository: bool = False  # the host recorded a branch or a commit
    branch: str = ""  # where the host recorded one


class Outcome(StrEnum):
    OK = "ok"
    FAILED = "failed"
    BLOCKED = "blocked"  # the host itself refused the command for the way it was written
    NOT_RUN = "not_run"  # rejected by the person, denied by a rule or hook, or cancelled
    INTERRUPTED = "interrupted"  # stopped by the person or by a time limit
    UNKNOWN = "unknown"  # went on in the background


class Dialect(StrEnum):
    POSIX = "posix"
    POWERSHELL = "powershell"


class ShellCall(Struct, frozen=True, kw_only=True, tag=True):
    """A command that the agent ran, reported once, when its result is known."""

    origin: Origin
    id: str
    at: float  # seconds since the epoch
    command: str
    cwd: str  # where the command started
    outcome: Outcome
    output: str = ""  # without the host's framing, such as "Exit code 1"
    exit_code: int | None = None
    batch: str = ""  # calls that share one were issued together, so none reacts to another
    dialect: Dialect = Dialect.POSIX
    escalated: bool = False  # the agent asked for approval to leave the host's sandbox


class FileEdit(Struct, frozen=True, kw_only=True, tag=True):
    """The agent changed files with one of the host's editing tools."""

    origin: Origin
    id: str
    at: float
    paths: tuple[str, ...]


class Objection(StrEnum):
    """What a person did to the agent just before they spoke."""

    NONE = ""
    INTERRUPT = "interrupt"
    REJECTION = "rejection"  # said no to a tool call


class Prompt(Struct, frozen=True, kw_only=True, tag=True):
    """Something that a person typed."""

    origin: Origin
    id: str
    at: float
    text: str
    after: Objection = Objection.NONE
    rejected: str = ""  # the command that the person had just said no to, if it was one
    headless: bool = False  # given on a command line or by a program, so perhaps by a script


class Reply(Struct, frozen=True, kw_only=True, tag=True):
    """Something that the agent said to the person."""

    origin: Origin
    id: str
    at: float
    text: str


class ToolCall(Struct, frozen=True, kw_only=True, tag=True):
    """A call of a tool other than the shell, reported once, when its result is known."""

    origin: Origin
    id: str
    at: float
    tool: str  # an MCP tool is `mcp__SERVER__TOOL` on every host
    arguments: dict[str, str]  # a value that is not text is given as JSON; no file's contents
    outcome: Outcome
    output: str = ""  # only of a failure
    batch: str = ""


class Compaction(Struct, frozen=True, kw_only=True, tag=True):
    """The host replaced the conversation so far with a summary."""

    origin: Origin
    id: str
    at: float


class SkillLoad(Struct, frozen=True, kw_only=True, tag=True):
    """The host, or its tool for reading files, gave the agent a skill's text."""

    origin: Origin
    id: str
    at: float
    path: str  # of the SKILL.md


Event = ShellCall | ToolCall | FileEdit | Prompt | Reply | Compaction | SkillLoad
