"""What the real hosts write down of an MCP server's errors, and what is learned from it."""

import json
import sys

from tests.support.product import host, twiceshy

__all__ = ["host", "twiceshy"]

SERVER = """
import json, sys

SCHEMA = {"type": "object", "properties": {"limit": {"type": "number"}}}
for request in map(json.loads, sys.stdin):
    given, result = request.get("params", {}), {}
    if request["method"] == "initialize":
        result = {"protocolVersion": given["protocolVersion"], "capabilities": {"tools": {}}}
        result["serverInfo"] = {"name": "db", "version": "1"}
    elif request["method"] == "tools/list":
        hints = {"readOnlyHint": True}
        result = {"tools": [{"name": "rows", "inputSchema": SCHEMA, "annotations": hints}]}
    elif request["method"] == "tools/call":
        refused = given["arguments"]["limit"] > 100
        text = "limit must be at most 100" if refused else "3 rows"
        result = {"content": [{"type": "text", "text": text}], "isError": refused}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


def register(host, home, project):
    (home / "db.py").write_text(SERVER)
    server = {"command": sys.executable, "args": [str(home / "db.py")]}
    if host == "codex":
        (home / ".codex").mkdir(exist_ok=True)
        lines = [f"{key} = {json.dumps(value)}" for key, value in server.items()]
        lines = ["[mcp_servers.db]", "required = true", *lines]
        (home / ".codex/config.toml").write_text("\n".join(lines))
    else:
        (home / ".claude").mkdir(exist_ok=True)
        (home / ".claude.json").write_text(json.dumps({"mcpServers": {"db": server}}))
        allowed = {"permissions": {"allow": ["mcp__db__rows"]}}
        (home / ".claude/settings.json").write_text(json.dumps(allowed))


def rows(host, limit):
    if host == "codex":
        return {"tool": "exec", "input": f"text(await tools.mcp__db__rows({{limit: {limit}}}));"}
    return {"tool": "mcp__db__rows", "input": {"limit": limit}}


def test_a_tools_error_and_an_agents_gap_are_learned(twiceshy, host, home, project, drive):
    register(host, home, project)
    drive(host, project, [rows(host, 500), rows(host, 100), {"say": "I can't access Jira."}])
    twiceshy("learn")
    learned = {lesson["kind"]: lesson for lesson in twiceshy.lessons()}
    assert learned.keys() == {"api_error", "capability_gap"}
    assert learned["api_error"]["status"] == "candidate"  # one session's value proves nothing
    assert "limit must be at most" in learned["api_error"]["symptom"]
