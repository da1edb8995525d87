"""The parts of Copilot's events that matter. Each type's `data` is decoded only if wanted."""

from msgspec import Raw, Struct
from msgspec.json import Decoder

from twiceshy.hosts.jsonl import NULL

# What comes before the dot in a type. Most releases add types to these.
FAMILIES = frozenset(
    "abort agent assistant auto_mode_switch capabilities command commands elicitation "
    "exit_plan_mode external_tool hook human_response mcp mcp_app model pending_messages "
    "permission prompt_cache_break sampling sandbox session session_limits_exhausted skill "
    "subagent system tool tool_search ui user user_input workflow".split()
)


class Row(Struct, rename="camel", gc=False):
    type: str
    data: Raw = NULL
    id: str = ""
    timestamp: str | None = None
    agent_id: str | None = None


class Context(Struct, rename="camel", gc=False):
    cwd: str = ""
    git_root: str | None = None


class Session(Struct, rename="camel", gc=False):
    session_id: str = ""
    producer: str = ""
    context: Context | None = None


class Message(Struct, rename="camel", gc=False):
    content: str | None = None
    source: str | None = None
    is_autopilot_continuation: bool | None = None
    parent_tool_call_id: str | None = None


class Call(Struct, rename="camel", gc=False):
    tool_call_id: str
    tool_name: str
    arguments: Raw = NULL
    mcp_server_name: str | None = None
    mcp_tool_name: str | None = None


class Arguments(Struct, gc=False):
    command: str = ""
    path: str = ""
    input: str = ""
    patch: str = ""


class _Output(Struct, rename="camel", gc=False):
    content: str = ""


class _Error(Struct, gc=False):
    message: str = ""
    code: str | None = None


class _Exit(Struct, rename="camel", gc=False):
    exit_code: float | None = None  # it writes many whole numbers with a point


class Result(Struct, rename="camel", gc=False):
    tool_call_id: str
    success: bool = True
    result: _Output | None = None
    error: _Error | None = None
    shell_execution: _Exit | None = None
    parent_tool_call_id: str | None = None


class _Decision(Struct, gc=False):
    decision: str | None = None


class Ending(Struct, rename="camel", gc=False):
    """The data of a row that ends a hook, a compaction or a turn."""

    success: bool = True
    hook_type: str = ""
    output: _Decision | None = None
    reason: str = ""


ROW = Decoder(Row)
CONTEXT = Decoder(Context)
SESSION = Decoder(Session)
MESSAGE = Decoder(Message)
CALL = Decoder(Call)
ARGUMENTS: Decoder[Arguments | str] = Decoder(Arguments | str)
RESULT = Decoder(Result)
ENDING = Decoder(Ending)
