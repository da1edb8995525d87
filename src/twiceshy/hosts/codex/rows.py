"""The parts of Codex's rows that matter. Bodies stay undecoded until they are wanted."""

from msgspec import Raw, Struct
from msgspec.json import Decoder

from twiceshy.hosts.jsonl import NULL, decode

READ_TYPES = frozenset({"compacted", "event_msg", "response_item", "session_meta", "turn_context"})
IGNORED_TYPES = frozenset(
    {
        "dynamic_tools_updated",
        "inter_agent_communication",
        "inter_agent_communication_metadata",
        "realtime_item",
        "security_risk_score",
        "token_usage_record",
        "world_state",
    }
)
# An unknown response may be a new way to run commands. Unknown notices (`event_msg`) are not
# counted: there are scores of them, and most releases add some.
IGNORED_RESPONSES = frozenset(
    {
        "additional_tools",
        "agent_message",
        "compaction",
        "compaction_summary",
        "context_compaction",
        "ghost_snapshot",
        "image_generation_call",
        "message",
        "reasoning",
        "tool_search_call",
        "tool_search_output",
        "web_search_call",
    }
)


class Payload(Struct, gc=False):
    """The keys of every kind of payload and item; `type` says which are there."""

    type: str = ""
    id: str | None = None
    call_id: str | None = None
    turn_id: str | None = None
    name: str | None = None
    arguments: Raw = NULL
    input: Raw = NULL
    action: Raw = NULL
    output: Raw = NULL
    message: Raw = NULL
    content: Raw = NULL
    item: "Payload | None" = None
    started_at_ms: float | None = None
    command: list[str] | str | None = None
    cwd: str | None = None
    source: Raw = NULL
    status: Raw = NULL
    exit_code: int | None = None
    aggregated_output: Raw = NULL
    success: bool | None = None
    changes: Raw = NULL
    role: str | None = None
    reason: Raw = NULL
    namespace: Raw = NULL
    server: Raw = NULL
    tool: Raw = NULL
    invocation: Raw = NULL
    result: Raw = NULL
    error: Raw = NULL


class Row(Struct, gc=False):
    type: str
    payload: Payload
    timestamp: str | None = None


class _Kind(Struct):
    type: str = ""


class Outline(Struct):
    """Only the types of a row and its payload, for when other keys have an unexpected shape."""

    type: str
    payload: _Kind | list[Raw] | str | None = None


class Change(Struct, gc=False):
    move_path: str | None = None


class _Text(Struct, gc=False):
    text: str = ""


ROW = Decoder(Row)
OUTLINE = Decoder(Outline)
CHANGES = Decoder(dict[str, Change])
_CONTENT: Decoder[str | list[_Text] | None] = Decoder(str | list[_Text] | None)


def texts(content: Raw) -> list[str]:
    found = decode(_CONTENT, content)
    return [found] if isinstance(found, str) else [block.text for block in found or ()]


def text(content: Raw) -> str:
    found = decode(_CONTENT, content)
    return found if isinstance(found, str) else "".join(block.text for block in found or ())
