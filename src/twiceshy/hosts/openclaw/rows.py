"""The entries of an OpenClaw transcript, which are the same in its database and in JSONL."""

from typing import Any

from msgspec import Raw, Struct, field
from msgspec.json import Decoder

from twiceshy.hosts.jsonl import NULL, attempt

BOOKKEEPING = frozenset(
    {"branch_summary", "custom", "custom_message", "label", "leaf", "model_change", "reset"}
    | {"session_info", "thinking_level_change"}
)
NESTED_CALL = "openclaw.nested-tool.v1"


class Part(Struct):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    arguments: Raw = NULL


class Sender(Struct, rename="camel"):
    sender_is_owner: bool | None = None
    sender_id: Any = None
    transport: Any = None


class Provenance(Struct):
    kind: str = ""


class Message(Struct, rename="camel"):
    role: str = ""
    content: str | list[Part] | None = None
    details: Raw = NULL  # each tool has its own
    tool_call_id: str = ""
    is_error: bool = False
    custom_type: str = ""
    stop_reason: str | None = None
    provenance: Provenance | None = None
    sender: Sender | None = field(default=None, name="__openclaw")

    @property
    def parts(self) -> list[Part]:
        content = self.content or []
        return [Part("text", content)] if isinstance(content, str) else content

    @property
    def texts(self) -> list[str]:
        return [part.text for part in self.parts if part.type == "text"]


class Row(Struct):
    type: str
    id: str = ""
    timestamp: str | float | None = None
    cwd: str = ""
    message: Message | None = None


class Details(Struct, rename="camel"):
    status: Any = None
    exit_code: int | None = None
    exit_signal: Any = None
    timed_out: bool | None = None
    aggregated: str | None = None
    cwd: str | None = None
    error: Any = None
    session_id: str | None = None  # of a command in the background
    mcp_server: str = ""
    mcp_tool: str = ""


class Nested(Struct, rename="camel"):
    """A call that the model made through `tool_call`, or from a cell of code."""

    tool_call_id: str
    tool_name: str
    result: Message
    parent_tool_call_id: str = ""
    input: Raw = NULL
    is_error: bool = False


ROW = Decoder(Row)
NESTED = Decoder(Nested)
_DETAILS = Decoder(Details)
_ARGUMENTS = Decoder(dict[str, Any])


def details_of(result: Message) -> Details:
    return attempt(_DETAILS, result.details) or Details()


def arguments_of(call: Part) -> dict[str, Any]:
    return attempt(_ARGUMENTS, call.arguments) or {}
