"""The parts of CodeBuddy's rows that matter."""

from msgspec import Raw, Struct
from msgspec.json import Decoder

from twiceshy.hosts.jsonl import NULL, attempt

READ_TYPES = frozenset({"function_call", "function_call_result", "message"})
IGNORED_TYPES = frozenset(
    "acp-terminal-state ai-title credit-usage custom-title file-history-snapshot model-usage "
    "reasoning resend-fork-notice session-meta summary topic turn-metrics".split()
)


class Response(Struct, rename={"exit_code": "exitCode"}, gc=False):
    exit_code: int | None = None
    interrupted: bool | None = None
    is_error: bool | None = None


class _ToolResult(Struct, rename="camel", gc=False):
    raw_response: Raw = NULL


class Detail(Struct, rename="camel", frozen=True, gc=False):
    message_id: str | None = None
    agent: str | None = None
    is_meta: bool | None = None
    is_compacted: bool | None = None
    is_compact_internal: bool | None = None
    skip_run: bool | None = None
    tool_result: _ToolResult | None = None


class Row(Struct, rename="camel", gc=False):
    type: str
    id: str | None = None
    timestamp: float | None = None  # in milliseconds
    session_id: str | None = None
    cwd: str | None = None
    role: str | None = None
    status: str | None = None
    content: Raw = NULL
    call_id: str = ""
    name: str = ""
    arguments: str = ""  # JSON
    output: Raw = NULL
    provider_data: Detail = Detail()


class Arguments(Struct, gc=False):
    command: str = ""
    file_path: str = ""
    notebook_path: str = ""
    run_in_background: bool | str | None = None


class Deferred(Struct, rename="camel", gc=False):
    tool_name: str
    params: Raw = NULL


class _Text(Struct, gc=False):
    text: str = ""


class _Typed(Struct, gc=False):
    type: str


ROW = Decoder(Row)
TYPED = Decoder(_Typed)
ARGUMENTS = Decoder(Arguments)
DEFERRED = Decoder(Deferred)
_RESPONSE = Decoder(Response)
_CONTENT: Decoder[str | _Text | list[_Text]] = Decoder(str | _Text | list[_Text])


def text_of(content: Raw) -> str:
    found = attempt(_CONTENT, content) or ""
    if isinstance(found, list):
        return "\n".join(part.text for part in found if part.text)
    return found if isinstance(found, str) else found.text


def response_of(result: Row) -> Response:
    detail = result.provider_data.tool_result
    return (attempt(_RESPONSE, detail.raw_response) if detail else None) or Response()
