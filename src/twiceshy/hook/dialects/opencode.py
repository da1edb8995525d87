"""What our plugin forwards from OpenCode: a call as OpenCode has it, beside the usual ids."""

from twiceshy.hook.dialects import is_unique
from twiceshy.hook.wire import quote, string

TYPE_CHECKING = False
if TYPE_CHECKING:
    from twiceshy.hook.wire import Json

SHELL = "bash"
EDITORS = ("edit", "multiedit", "write", "patch", "apply_patch")
REJECTED = "The user rejected permission"
ABORTED = "Tool execution aborted"
NEVER_RAN = (REJECTED, "The user has specified a rule", "The user dismissed")
# Every other name with an underscore is SERVER_TOOL.
_OWN = ("apply_patch", "plan_e", "lsp_", "list_mcp_resource", "read_mcp_resource")


def understood(event: str, payload: "Json") -> "Json":
    tool, given = string(payload, "tool"), payload.get("args")
    if not tool:
        return payload
    if is_unique(id := string(payload, "callID")):
        payload["tool_use_id"] = id
    if tool == SHELL:
        payload["cwd"] = working_folder(string(payload, "cwd"), string(given, "workdir"))
        call = payload | {"tool_name": "Bash", "tool_input": given}
        return call if event == "PreToolUse" else _after_command(event, call)
    if tool == "skill" and event == "PostToolUse":
        return payload | {"tool_name": "Skill", "tool_input": given}
    if patch := string(given, "patchText") if tool in EDITORS else "":
        return payload | {"tool_name": "apply_patch", "tool_input": {"command": patch}}
    if tool in EDITORS:
        path = string(given, "filePath")
        return payload | {"tool_name": "Edit", "tool_input": {"file_path": path}}
    if string(payload, "error").startswith((ABORTED, *NEVER_RAN)):
        return {}
    return payload | {"tool_name": tool_name(tool), "tool_input": given}


def _after_command(event: str, call: "Json") -> "Json":
    code, output = call.get("exit"), string(call, "output")
    if event != "PostToolUse" or not isinstance(code, int):  # it never ran, or was stopped
        return {}
    return call | {"tool_response": f"Exit code {code}\n{output}" if code else {"stdout": output}}


def tool_name(tool: str) -> str:
    server, _, name = tool.partition("_")
    return f"mcp__{server}__{name}" if name and not tool.startswith(_OWN) else tool


def working_folder(folder: str, workdir: str) -> str:
    if not workdir:
        return folder
    from twiceshy.hook.guard_paths import located
    from twiceshy.hook.project import native

    found = located(workdir.replace("\\", "/"), folder) or folder
    return native(found) if folder[1:2] == ":" else found


def encode(event: str, context: str, notice: str) -> bytes:
    answer = f'{{"context":{quote(context)},"notice":{quote(notice)}}}\n'
    return answer.encode() if context or notice else b""


def denial(reason: str) -> bytes:
    return f'{{"denial":{quote(reason)}}}\n'.encode()
