"""Each host's sign that a person reads the replies."""

import json
from unittest import mock

import pytest

from tests.support.transcripts import CodexSession
from twiceshy.hook import audience
from twiceshy.hook.dialects import openclaw


@pytest.mark.parametrize(
    ("entrypoint", "attended", "is_a_person"),
    [
        ("cli", "1", True),
        ("claude-desktop", "", True),
        ("claude-vscode", "1", True),
        ("cli", "0", False),
        ("sdk-cli", "", False),
        ("sdk-py", "1", False),
        ("claude-code-github-action", "", False),
        ("claude_in_slack", "", False),
    ],
)
def test_claude_code_names_its_entrypoint(entrypoint, attended, is_a_person):
    given = {"CLAUDE_CODE_ENTRYPOINT": entrypoint, "CLAUDE_CODE_SESSION_ATTENDED": attended}
    with mock.patch.object(audience, "variable", given.get):
        assert audience.is_a_person("claude-code", {}) is is_a_person


@pytest.mark.parametrize(
    ("meta", "trigger", "is_a_person"),
    [
        ({"source": "cli"}, "user", True),
        ({"source": "vscode", "originator": "Codex Desktop"}, "user", True),
        ({"source": "cli"}, "exec", False),
        ({"source": "exec"}, "", False),
        ({"source": "vscode", "originator": "codex_python_sdk"}, "", False),
        ({"source": "vscode", "thread_source": "automation"}, "", False),
        ({"source": {"subagent": "review"}}, "", False),
    ],
)
def test_codex_names_its_client_in_the_transcript(home, meta, trigger, is_a_person):
    session = CodexSession(home, home, **meta)
    session.notice("task_started", turn_attribution={"turn_trigger": trigger})
    assert audience.is_a_person("codex", {"transcript_path": str(session.file)}) is is_a_person


def test_gemini_logs_what_is_typed(home):
    (home / "logs.json").write_text(json.dumps([{"sessionId": "typed", "message": "hi"}]))
    chat = {"transcript_path": f"{home}/chats/session.jsonl"}
    answers = [audience.is_a_person("gemini", chat | {"session_id": id}) for id in ("typed", "p")]
    assert answers == [True, False]


def test_copilot_keeps_what_is_typed(home):
    (home / "command-history-state.json").write_text('{"commandHistory": ["add a page"]}')
    with mock.patch("twiceshy.hook.dialects.copilot.folder", return_value=str(home)):
        answers = [audience.is_a_person("copilot", {"prompt": x}) for x in ("add a page", "go", "")]
    assert answers == [True, False, False]


@pytest.mark.parametrize(
    ("fields", "is_a_person"),
    [
        ({}, True),
        ({"senderId": None}, False),
        ({"trigger": "heartbeat"}, False),
        ({"sessionKey": "agent:main:slack:group:7"}, False),
        ({"sessionKey": "agent:main:cron:7"}, False),
        ({"inputProvenance": {"kind": "inter_session"}}, False),
    ],
)
def test_openclaw_names_the_sender_of_a_private_chat(fields, is_a_person):
    given = {"sessionId": "s", "sessionKey": "agent:main:main", "trigger": "user", "senderId": "7"}
    payload = openclaw.understood("SessionStart", given | fields)
    assert audience.is_a_person("openclaw", payload) is is_a_person


@pytest.mark.parametrize("host", ["codex", "gemini", "copilot", "opencode", "codebuddy"])
def test_with_no_sign_nobody_is_reading(host):
    assert not audience.is_a_person(host, {"transcript_path": "/gone/chats/x", "session_id": "s"})
