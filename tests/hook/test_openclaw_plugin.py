"""Our plugin and its dialect, run by Node with a stand-in for OpenClaw's side."""

import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.openclaw import ended, result
from tests.support.promoting import OLD_FLAG, RULE
from tests.support.rig import NODE
from twiceshy.hook import notes, wire
from twiceshy.hook.dialects import openclaw

DRIVER = """
import { readFileSync } from "node:fs";
const { file, workspace, events } = JSON.parse(readFileSync(0, "utf8"));
const handlers = {}, answers = [];
(await import(file)).default.register({
  runtime: { agent: { resolveAgentWorkspaceDir: () => workspace } },
  on: (name, handler) => (handlers[name] = handler),
  registerAgentToolResultMiddleware: (handler) => (handlers.result = handler),
});
for (const [name, event, ctx] of events) answers.push((await handlers[name](event, ctx)) ?? {});
console.log(JSON.stringify(answers));
process.exit();
"""
MAIN = {"sessionId": "s1", "sessionKey": "agent:main:main", "agentId": "main"}
PROMPT = ["before_prompt_build", {"prompt": "Carry on."}, MAIN]
ERROR = "error: unknown option '--fast'"


@pytest.fixture
def fire(twiceshy, home, shop):
    if not NODE:
        pytest.skip("Node is not installed")
    twiceshy.install("openclaw")

    def fire(*events):
        file = (home / ".openclaw/extensions/twiceshy/index.mjs").as_uri()
        given = json.dumps({"file": file, "workspace": str(shop), "events": events})
        argv = [NODE, "--input-type=module", "-e", DRIVER]
        done = subprocess.run(argv, input=given, capture_output=True, text=True, timeout=60)
        twiceshy.wait_for_hosts()
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)

    return fire


def before(tool, **params):
    return ["before_tool_call", {"toolName": tool, "params": params}, MAIN]


def after(tool, outcome, **args):
    return ["result", {"toolName": tool, "args": args, "result": outcome}, MAIN]


def test_the_brief_is_in_every_turn_but_is_given_once_and_not_in_a_group(twiceshy, fire, shop):
    twiceshy.remember(RULE, shop)
    (twiceshy.data / notes.NOTICE).write_text("Learned.")
    group = [*PROMPT[:2], {"sessionId": "s2", "sessionKey": "agent:main:slack:channel:7"}]
    *turns, shared = fire(PROMPT, PROMPT, ["after_compaction", {}, MAIN], PROMPT, group)
    assert [RULE in one.get("appendSystemContext", "") for one in turns] == [1, 1, 0, 1]
    assert [told[0] for told in notes.told(str(twiceshy.data), "s1")] == ["start", "start"]
    assert shared == {}
    assert (twiceshy.data / notes.NOTICE).exists()


def test_the_brief_leaves_out_only_what_this_session_loads(twiceshy, fire, shop, blog):
    id = twiceshy.remember(RULE, shop, "--scope", "global")
    twiceshy("promote", id, "--to", shop / "MEMORY.md", "--yes")
    subagent = {"sessionId": "s2", "sessionKey": "agent:main:subagent:1"}
    elsewhere = {"sessionId": "s3", "workspaceDir": str(blog)}
    answers = fire(*([*PROMPT[:2], ctx] for ctx in (MAIN, subagent, elsewhere)))
    assert [RULE in one.get("appendSystemContext", "") for one in answers] == [False, True, True]


def test_a_hint_follows_a_failure_also_in_the_background(twiceshy, fire, shop):
    id = twiceshy.teach(OLD_FLAG, shop)
    running = result("Still running", status="running", sessionId="a")
    at_once, started, polled, worked = fire(
        after("exec", ended(ERROR, 2), command="mk --fast"),
        after("exec", running, command="mk --fast"),
        after("process", result(ERROR, sessionId="a", exitCode=2), action="poll"),
        after("exec", ended(ERROR, 0), command="cat mk.log"),
    )
    for answer in (at_once, polled):
        own, hint = answer["result"]["content"]
        assert (ERROR in own["text"], id in hint["text"]) == (True, True)
    assert started == worked == {}


def test_a_guard_follows_the_folder_of_a_command(twiceshy, fire, blog):
    id = twiceshy.teach(OLD_FLAG, blog)
    twiceshy("guard", id, "--yes")
    there = before("exec", command="mk --fast", workdir=str(blog))
    stopped, passed = fire(there, before("exec", command="mk --quick", workdir=str(blog)))
    assert (stopped["block"], id in stopped["blockReason"], passed) == (True, True, {})


@pytest.mark.parametrize("script", [None, "exit 2", "echo '{'", "echo null", "exec sleep 50"])
def test_nothing_that_is_missing_slow_or_broken_stops_a_call(twiceshy, fire, script):
    launcher = twiceshy.data / "twiceshy-hook.sh"
    launcher.write_text(f"#!/bin/sh\n{script}\n") if script else launcher.unlink()
    odd = [[name, None, None] for name in ("before_tool_call", "before_prompt_build", "result")]
    assert fire(before("exec", command="ls"), *odd) == [{}] * 4


def test_a_wrapped_mcp_failure_is_known_by_its_own_name():
    inner = result("at most 100", mcpServer="db", mcpTool="rows")
    outer = result("SECURITY NOTICE", tool={"name": "db__rows"}, result=inner)
    payload = openclaw.understood("PostToolUseFailure", MAIN | after("tool_call", outer)[1])
    moment = wire.moment_of("openclaw", "PostToolUseFailure", payload)
    assert (moment.tool, moment.text.strip()) == ("mcp__db__rows", "at most 100")


KEYS = "details content result tool text command env workdir exitCode args kind".split()
JSON = st.recursive(
    st.none() | st.integers(0, 2) | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=8,
)


@given(st.sampled_from(["exec", "edit", "apply_patch", "tool_call", "read"]), JSON, JSON)
def test_any_payload_is_understood_or_ignored(tool, args, outcome):
    payload = MAIN | {"toolName": tool, "args": args, "result": outcome, "inputProvenance": args}
    for event in ("UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure"):
        moment = wire.moment_of("openclaw", event, openclaw.understood(event, payload))
        assert moment is None or moment.session in ("s1", "")
