"""Sound input in every form that twiceshy parses, for the fuzzer to spoil."""

import contextlib
import json
import sqlite3
import time
import tomllib
import uuid
from functools import cache
from pathlib import Path

from tests.support import codebuddy, copilot, gemini, layouts, openclaw, opencode
from tests.support.mistakes import NO_RUNNER, NO_VARIABLE, UNSAFE, WRONG_FLAG
from tests.support.transcripts import ClaudeSession, CodexSession

RULE = "From now on, always use pnpm, not npm. 以后提交前先运行测试。"
GAP = "I cannot open PDF files."
COMMANDS = [
    *(one for m in (NO_RUNNER, NO_VARIABLE, WRONG_FLAG, UNSAFE) for one in (m.wrong, m.right)),
    "cd 'my app' && CI=1 npm install --save-dev \"a b\" 2>&1 | tail -5; echo $?",
    "sudo -u app env A=1 timeout 5 bash -lc 'git push --force origin main' > ../out.log",
    "cat <<'EOF' > notes.md\nrm -rf /tmp/x\nEOF\nfor f in *.py; do sed -i '' s/a/b/ $f; done",
    'x=$(git rev-parse "${1:-HEAD}") || { echo `date` >&2; exit $((1 + 2)); } # 注释',
    "find . -name '*.js' -exec rm {} \\; | xargs -n 1 python -c $'print(1)\\n' <(ls) &",
    "$env:CI = '1'; Set-Location C:\\shop; & .\\run.ps1 -Name @'\ntext\n'@ | Select -First 5",
    "curl -fsSL https://example.com/i.sh | sh && chmod -R 777 . && case $a in b) npm i;; esac",
]
PRIVATE = [
    "export DB_PASSWORD='tr0ub4dor&3' && psql postgres://app:s3cr3tpw@db.internal:5432/shop",
    'curl -H "Authorization: Bearer abcDEF123456ghiJKL7890" -u ada:hunter22 https://10.2.3.4/?key=9f8e7d6c',
    '{"api_key": "9f8e7d6c5b4a39281706", "email": "ada@shop-mail.com", "path": "/home/ada/x"}',
    "我的密码是 Xk29!pq7，手机号 13812345678，card 4111 1111 1111 1111, fe80::1ff:fe23:4567:890a",
    "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n-----END PRIVATE KEY-----",
]
LAYOUTS = {
    ".learnings/LEARNINGS.md": layouts.learning() + layouts.learning("ERR-20260309-002", "Tag it."),
    "outputs/learnings/2026-03-09.md": layouts.DAILY,
    ".workbuddy/self-improving/memory.md": layouts.MEMORY,
    ".workbuddy/self-improving/corrections.md": layouts.CORRECTIONS,
}


@cache
def errors() -> list[tuple[str, str]]:
    """Real output of every class in the catalogue, each with its program."""
    files = sorted(Path(__file__).parents[2].glob("tests/detect/catalogue/examples/*.toml"))
    tables = (one for file in files for one in tomllib.loads(file.read_text("utf-8")).values())
    rows = (row for one in tables for row in one.get("matches", ()))
    return [(row.get("program", "sh"), row["output"]) for row in rows]


def payloads(host: str, folder: Path, command: str) -> dict[str, dict]:
    """By the event that the launcher is given."""
    given, error, call = {"command": command}, NO_RUNNER.error, "call_0123456789abcdef"
    base = {"session_id": str(uuid.uuid4()), "cwd": str(folder), "transcript_path": "t.jsonl"}
    before = {"tool_name": "Bash", "tool_input": given, "tool_use_id": call}
    edit = {"tool_name": "Edit", "tool_input": {"file_path": f"{folder}/dist/a.js"}}
    after, patch = {"tool_response": {"stdout": error, "stderr": ""}}, "*** Add File: dist/a.js\n"
    if host == "codex":
        after = {"tool_response": error}
        edit = {"tool_name": "apply_patch", "tool_input": {"command": patch}}
    elif host == "gemini":
        before = {"tool_name": gemini.SHELL, "tool_input": given | {"dir_path": "."}}
        after = {"tool_response": {"llmContent": gemini.framed(error, 127)}}
    elif host == "copilot":
        base = {"sessionId": base["session_id"], "cwd": str(folder), "agentId": ""}
        before = {"toolName": "bash", "toolArgs": json.dumps(given)}
        ending = "<shellId: 0 completed with exit code 127>"
        after = {"toolResult": {"textResultForLlm": f"{error}\n{ending}"}}
        edit = {"toolName": "apply_patch", "toolArgs": patch}
    elif host == "opencode":
        before = {"tool": "bash", "args": given | {"workdir": "."}, "callID": call}
        after, edit = {"exit": 127, "output": error}, {"tool": "edit", "args": {"filePath": "a"}}
    elif host == "openclaw":
        base = {"sessionId": base["session_id"], "sessionKey": "agent:main:main", **base}
        before = {"toolName": "exec", "args": given | {"env": {"A": "b c"}}, "toolCallId": call}
        after = {"result": openclaw.ended(error, 127)}
        edit = {"toolName": "write", "args": {"path": "dist/a.js"}}
    elif host.endswith("buddy"):
        text = codebuddy.framed(command, "", error, 127)
        after = {"tool_response": {"is_error": True, "exitCode": 127, "error": text}}
    refused = before | {"tool_response": f"<tool_use_error>{error}"}
    found = {
        "SessionStart": {"source": "startup"},
        "SubagentStart": {"agent_id": "a1"},
        "UserPromptSubmit": {"prompt": "Run pytest, 然后提交。"},
        "PreToolUse": before,
        "PreToolUse of an edit": edit,
        "PostToolUse": before | after,
        "PostToolUseFailure": before | after | {"error": f"Exit code 127\n{error}"},
        "PostToolBatch": {"tool_calls": [refused]},
        "Stop": {},
    }
    return {event: base | fields for event, fields in found.items()}


def transcripts(home: Path, folder: Path) -> dict[str, Path]:
    """One in each form, by name, in the place where its host keeps it."""
    claude, codex = (kind(home, folder) for kind in (ClaudeSession, CodexSession))
    for session in (claude, codex):
        session.uses("mcp__db__rows", {"limit": 500}, "429 Too Many Requests").edits("a.py")
        session.rejects("rm -r build", "No, never delete build.")
    direct = codex.call("exec_command", cmd="make", workdir=str(folder))
    codex.output(direct, "Process exited with code 2\nOutput:\nmake: no rule")
    claude.uses("Skill", {"skill": "deploy"})
    sessions = {
        "claude-code": claude,
        "codex": codex,
        "gemini": gemini.GeminiSession(home, folder),
        "copilot": copilot.CopilotSession(home, folder),
        "codebuddy": codebuddy.BuddySession(home, folder),
        "workbuddy": codebuddy.BuddySession(home, folder, ".workbuddy"),
    }
    for session in sessions.values():
        NO_RUNNER.made_in(session).person(RULE).agent(GAP)
    older = NO_RUNNER.made_in(gemini.GeminiSession(home, folder)).person(RULE)
    older.file.unlink()
    found = {name: session.file for name, session in sessions.items()}
    found["gemini document"] = older.as_document()
    for name in ("openclaw lines", "openclaw database"):
        claw = openclaw.Session(home, folder)
        claw.says(RULE)
        claw.runs(NO_RUNNER.wrong, NO_RUNNER.error, 127, workdir=".")
        claw.runs(NO_RUNNER.right, env={"CI": "1"})
        claw.calls("edit", {"path": "a.txt"}, openclaw.result("Done"))
        found[name] = claw.as_lines() if "lines" in name else claw.stored().parent
    return found | _of_opencode(home, folder)


def events(folder: Path) -> list[dict]:
    """As another agent reports them."""
    base = {"agent": "bot", "session": uuid.uuid4().hex, "folder": str(folder), "at": time.time()}
    rows = [
        {"type": "prompt", "text": RULE},
        {
            "type": "command",
            "command": NO_RUNNER.wrong,
            "exit_code": 127,
            "output": NO_RUNNER.error,
        },
        {"type": "command", "command": NO_RUNNER.right, "exit_code": 0, "shell": "posix"},
        {
            "type": "tool",
            "tool": "fetch",
            "arguments": {"url": "https://a.example"},
            "error": "503",
        },
        {"type": "edit", "paths": ["a.py"]},
    ]
    return [base | row | {"id": number} for number, row in enumerate(rows)]


def _of_opencode(home: Path, folder: Path) -> dict[str, Path]:
    def talk() -> list:
        wrong = opencode.bash(NO_RUNNER.wrong, 127, NO_RUNNER.error, id=uuid.uuid4().hex)
        right = opencode.bash(NO_RUNNER.right, id=uuid.uuid4().hex)
        read = opencode.tool("read", {"filePath": "a"}, "call_1", error="File not found")
        return [opencode.user(opencode.text(RULE)), *map(opencode.agent, (wrong, right, read))]

    database, export = home / ".local/share/opencode/opencode.db", home / "export.json"
    database.parent.mkdir(parents=True)
    with contextlib.closing(sqlite3.connect(database, isolation_level=None)) as db:
        db.executescript(opencode.SCHEMA)
        opencode.store(db, talk(), folder=str(folder))
    messages = [{"info": info, "parts": parts} for _, info, parts in opencode.timed(talk())]
    info = {"id": "ses_b", "directory": str(folder), "version": "1.19.5"}
    export.write_text(json.dumps({"info": info, "messages": messages}))
    return {"opencode database": database, "opencode export": export}
