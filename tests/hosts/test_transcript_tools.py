"""Calls of tools other than the shell."""

from pathlib import Path

import pytest

from tests.support.reading import only
from tests.support.transcripts import ClaudeSession, CodexSession
from twiceshy.core.events import Outcome, ToolCall

SHOP = Path("/srv/shop")
OK, FAILED = Outcome.OK, Outcome.FAILED


@pytest.fixture(params=[ClaudeSession, CodexSession])
def session(request, home):
    return request.param(home, SHOP)


def results(session):
    return [(call.tool, call.outcome, call.output) for call in only(ToolCall, session.file)]


def test_every_mcp_call_is_reported(session):
    session.uses("mcp__db__tables", {}).uses("mcp__db__query", {"sql": "x", "n": [1]}, "no table")
    works, fails = only(ToolCall, session.file)
    assert (works.tool, works.outcome, works.output) == ("mcp__db__tables", OK, "")
    assert (fails.id, fails.outcome, fails.output) == (session.last_call, FAILED, "no table")
    assert fails.arguments == {"sql": "x", "n": "[1]"}
    assert works.batch != fails.batch


def test_arguments_hold_no_files_contents(session):
    session.uses("mcp__fs__write", {"path": "a", "content": "KEY=1", "body": "x" * 900})
    [call] = only(ToolCall, session.file)
    assert call.arguments == {"path": "a", "content": "<7 bytes>", "body": "<902 bytes>"}


def test_a_local_tools_successes_matter_only_after_its_failure(home):
    session = ClaudeSession(home, SHOP).uses("Grep", {}).uses("Grep", {}, "bad type")
    for _ in range(5):
        session.uses("Glob", {}).uses("Grep", {})
    assert results(session) == [("Grep", FAILED, "bad type"), *[("Grep", OK, "")] * 3]


@pytest.mark.parametrize(
    ("text", "outcome", "output"),
    [
        ("<tool_use_error>InputValidationError: x</tool_use_error>", Outcome.BLOCKED, "Input"),
        ("<tool_use_error>Sibling tool call errored</tool_use_error>", Outcome.NOT_RUN, ""),
        ("The user doesn't want to proceed with this tool use.", Outcome.NOT_RUN, ""),
        ("[Request interrupted by user for tool use]", Outcome.INTERRUPTED, ""),
        ("gone\n\nThis tool's input schema was not in your prompt", FAILED, "gone"),
    ],
)
def test_claude_codes_framing_of_an_error(home, text, outcome, output):
    [call] = only(ToolCall, ClaudeSession(home, SHOP).uses("WebFetch", {}, text).file)
    assert (call.outcome, call.output.removesuffix("ValidationError: x")) == (outcome, output)


def test_an_older_codex_reports_each_call_once(home):
    session = CodexSession(home, SHOP, history_mode=None)
    failure = {"content": [{"type": "text", "text": "no table"}], "isError": True}
    for result in ({"Ok": failure}, {"Err": "closed"}, {"Ok": {"content": []}}):
        call = session.call("mcp__db__query", sql="x")
        asked = {"server": "db", "tool": "query", "arguments": {"sql": "x"}}
        session.notice("mcp_tool_call_end", call_id=call, invocation=asked, result=result)
        session.output(call, "whatever")
    session.output(session.call("mcp__db__query"), "tool call error: timed out")
    session.output(session.call("update_plan"), "Plan updated")
    session.output(session.call("view_image", path="a"), "unable to locate image")
    session.notice("web_search_end", call_id="ws_1", action={"type": "search", "query": "q"})
    assert results(session) == [
        ("mcp__db__query", FAILED, "no table"),
        ("mcp__db__query", FAILED, "closed"),
        ("mcp__db__query", OK, ""),
        ("mcp__db__query", FAILED, "tool call error: timed out"),
        ("view_image", FAILED, "unable to locate image"),
        ("web_search", OK, ""),
    ]
