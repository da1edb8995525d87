"""The parts of Gemini CLI's messages that matter. Bodies stay undecoded until they are wanted."""

from msgspec import Raw, Struct
from msgspec.json import Decoder

from twiceshy.hosts.jsonl import NULL, decode

NOTICES = frozenset({"error", "info", "warning"})


class Call(Struct, rename="camel", gc=False):
    id: str = ""
    name: str = ""
    args: Raw = NULL
    status: str = ""
    timestamp: str | None = None
    display_name: str | None = None
    result: Raw = NULL


class Row(Struct, rename="camel", gc=False):
    """A message; or a header, which in the older format holds the messages too."""

    id: str = ""
    type: str = ""
    timestamp: str | None = None
    content: Raw = NULL
    display_content: Raw = NULL
    model: str | None = None
    tool_calls: list[Call] | None = None
    session_id: str = ""
    project_hash: str = ""
    kind: str | None = None
    messages: list[Raw] = []


class Response(Struct, gc=False):
    output: str = ""
    error: str = ""


class _Answer(Struct, gc=False):
    response: Response


class _Part(Struct, rename="camel", gc=False):
    text: str = ""
    function_response: Raw = NULL


class Arguments(Struct, gc=False):
    command: str = ""
    dir_path: str | None = None
    directory: str | None = None  # its older name
    file_path: str = ""
    is_background: bool | None = None


ROW = Decoder(Row)
ARGUMENTS = Decoder(Arguments)
_ANSWER: Decoder[_Answer | None] = Decoder(_Answer | None)
_PARTS: Decoder[str | _Part | list[str | _Part] | None] = Decoder(
    str | _Part | list[str | _Part] | None
)


def texts(content: Raw) -> list[str]:
    return [part.text for part in _parts(content) if part.text]


def is_parts(content: Raw) -> bool:
    return memoryview(content)[0] == ord("[")


def has_result(content: Raw) -> bool:
    return any(part.function_response != NULL for part in _parts(content))


def response(call: Call) -> Response:
    answers = (decode(_ANSWER, part.function_response) for part in _parts(call.result))
    return next((answer.response for answer in answers if answer), Response())


def _parts(content: Raw) -> list[_Part]:
    found = decode(_PARTS, content)
    parts = found if isinstance(found, list) else [found or ""]
    return [_Part(part) if isinstance(part, str) else part for part in parts]
