"""The JSON of a session, a message and its parts, which is the same wherever it is kept."""

from msgspec import Raw, Struct, field
from msgspec.json import Decoder

from twiceshy.hosts.jsonl import NULL


class Time(Struct, frozen=True):
    """The times of a message or a call, in milliseconds."""

    created: float = 0
    completed: float | None = None
    start: float = 0
    end: float = 0


class Rule(Struct):
    permission: str = ""
    action: str = ""


class Session(Struct):
    id: str
    directory: str = ""
    version: str = ""
    parent: str | None = field(default=None, name="parentID")
    project: str = field(default="global", name="projectID")
    permission: list[Rule] | None = None


class Failure(Struct):
    name: str = ""


class Info(Struct):
    role: str
    id: str = ""
    time: Time = Time()
    error: Failure | None = None
    summary: Raw = NULL  # true in the summary of a compaction; a user's message has diffs here
    headless: bool = False  # not stored: what `version2` has found out about a prompt


class State(Struct):
    status: str = ""
    input: Raw = NULL
    output: Raw = NULL
    metadata: Raw = NULL
    error: str = ""
    time: Time = Time()


class Part(Struct):
    type: str
    text: str = ""
    synthetic: bool | None = None
    ignored: bool | None = None
    metadata: dict[str, Raw] | None = None
    tool: str = ""
    call: str = field(default="", name="callID")
    state: State | None = None


class Input(Struct, rename="camel"):
    command: str = ""
    workdir: str | None = None
    file_path: str = ""
    path: str = ""  # its name in OpenCode 2
    patch_text: str = ""


class Result(Struct):
    output: str | None = None
    exit: int | None = None
    dir: str = ""  # a skill's


class Exported(Struct):
    info: Raw
    parts: list[Raw] = []


class Export(Struct):
    info: Session
    messages: list[Exported]


SESSION, INFO, PART, EXPORT = Decoder(Session), Decoder(Info), Decoder(Part), Decoder(Export)
INPUT, RESULT, RULES, TEXT = Decoder(Input), Decoder(Result), Decoder(list[Rule]), Decoder(str)
