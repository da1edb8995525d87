"""What a session is told right after a command."""

import pytest

from tests.support.agent import Agent
from tests.support.mistakes import NO_RUNNER, NO_VARIABLE, WRONG_FLAG, Mistake
from tests.support.product import SILENCE
from twiceshy.core.text import tokens
from twiceshy.hook.recall import MAX_REPEATS


@pytest.fixture(autouse=True)
def installed(twiceshy):
    twiceshy.install()


@pytest.fixture
def agent(twiceshy, host, shop):
    return Agent(twiceshy, host, shop)


def test_a_known_failure_is_met_with_its_fix_even_if_the_brief_had_it(twiceshy, agent, shop):
    id = twiceshy.teach(NO_RUNNER, shop)
    assert id in agent.brief()
    hint = agent.ran("cd api && pytest -x", "zsh: command not found: pytest", 127)
    assert id in hint
    assert NO_RUNNER.change in hint
    assert tokens(hint) <= 80


def test_other_failures_get_nothing(twiceshy, agent, shop):
    twiceshy.teach(NO_RUNNER, shop)
    twiceshy.teach(WRONG_FLAG, shop)
    assert agent.ran("pytest", "FAILED tests/test_cart.py::test_total", 1) == ""
    assert agent.ran("ruff check", "bash: ruff: command not found", 127) == ""
    assert agent.ran("helm list --wide", "Error: unknown flag: --wide", 1) == ""
    assert agent.ran("kind get --everywhere", WRONG_FLAG.error, 1) == ""


def test_a_failure_that_a_pipe_hides_is_seen(twiceshy, agent, shop):
    id = twiceshy.teach(WRONG_FLAG, shop)
    assert id in agent.ran(f"{WRONG_FLAG.wrong} 2>&1 | tail -3", WRONG_FLAG.error, 0)


def test_error_text_that_a_command_merely_printed_is_not_a_failure(twiceshy, agent, shop):
    twiceshy.teach(NO_RUNNER, shop)
    for command in [
        "cat ci.log",
        "grep 'not found' ci.log | head",
        "grep pytest ci.log | head",
        "docker logs ci | tail",
    ]:
        assert agent.ran(command, NO_RUNNER.error, 0) == "", command


@pytest.mark.parametrize("error", ["bash: rg: command not found", "zsh:1: command not found: rg"])
def test_a_missing_search_program_is_seen_behind_a_pipe(twiceshy, shop, error):
    id = twiceshy.teach(Mistake("rg total src", error, "/opt/kit/rg total src", "kit", 127), shop)
    assert id in Agent(twiceshy, "claude-code", shop).ran("rg price web | head", error, 0)


def test_the_exit_code_that_codex_leaves_out_is_read_from_its_transcript(twiceshy, shop):
    id = twiceshy.teach(NO_RUNNER, shop)
    agent = Agent(twiceshy, "codex", shop)
    assert agent.ran(NO_RUNNER.wrong, NO_RUNNER.error, 0) == ""
    assert id in agent.ran(NO_RUNNER.wrong, NO_RUNNER.error, 127)
    assert agent.ran("./check.sh", NO_RUNNER.error, 127) == ""


def test_codex_is_hinted_from_the_output_alone_when_it_keeps_no_transcript(twiceshy, shop):
    id = twiceshy.teach(NO_RUNNER, shop)
    agent = Agent(twiceshy, "codex", shop)
    assert id in agent.ran("pytest", NO_RUNNER.error, 127, transcript_path=None)
    assert agent.ran("cat ci.log", NO_RUNNER.error, 0, transcript_path=None) == ""


def test_an_error_at_the_end_of_a_long_coloured_output_is_found(twiceshy, agent, shop):
    id = twiceshy.teach(WRONG_FLAG, shop)
    output = "loading\n" * 20_000 + f"\x1b[31m{WRONG_FLAG.error}\x1b[0m\n"
    assert id in agent.ran(WRONG_FLAG.wrong, output, 1)


def test_an_interrupted_command_gets_nothing(twiceshy, shop):
    twiceshy.teach(NO_RUNNER, shop)
    agent = Agent(twiceshy, "claude-code", shop)
    assert agent.ran("pytest; make", NO_RUNNER.error, 130, is_interrupt=True) == ""


def test_a_call_that_claude_code_refuses_is_hinted_at_the_end_of_its_batch(twiceshy, shop):
    def batch(command, response):
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": "toolu_1"}
        return agent.fire("PostToolBatch", tool_calls=[call | {"tool_response": response}])

    refusal = "<tool_use_error>Blocked: sleep 90 followed by: make check</tool_use_error>"
    earlier = twiceshy.session("claude-code", shop)
    earlier.calls("Bash", {"command": "sleep 90; make check"}).result(refusal, is_error=True)
    twiceshy.teach(NO_RUNNER, shop)
    twiceshy("learn")
    agent = Agent(twiceshy, "claude-code", shop)
    assert "run_in_background" in batch("sleep 90; make check", refusal).context
    # A command that did run has had its own event already.
    assert batch("pytest", f"Exit code 127\n{NO_RUNNER.error}") == SILENCE


def test_another_project_is_told_about_a_tool_but_nothing_of_this_project(
    twiceshy, host, shop, blog
):
    twiceshy.teach(NO_VARIABLE, shop)
    id = twiceshy.teach(WRONG_FLAG, shop)
    here, elsewhere = Agent(twiceshy, host, shop), Agent(twiceshy, host, blog)
    assert NO_VARIABLE.change in here.makes(NO_VARIABLE)
    assert elsewhere.makes(NO_VARIABLE) == ""
    assert here.makes(WRONG_FLAG).startswith(f"[twiceshy {id}]")
    assert elsewhere.makes(WRONG_FLAG).startswith(f"[twiceshy {id}, another project]")


def test_a_path_that_misses_is_blamed_on_cd_only_when_the_shell_has_moved(twiceshy, shop):
    (shop / "web").mkdir()
    command, error = "cat web/app.js", "cat: web/app.js: No such file or directory"
    for _ in range(2):
        earlier = twiceshy.session("claude-code", shop).works("cd web").cd("web")
        earlier.fails(command, error).works("cat app.js")
    twiceshy("learn")
    agent = Agent(twiceshy, "claude-code", shop)
    assert agent.ran(command, error, 1) == ""
    agent.session.cd("web")
    assert "`cd`" in agent.ran(command, error, 1)


def test_a_hint_that_keeps_being_ignored_stops_but_a_subagent_still_gets_it(twiceshy, shop):
    id = twiceshy.teach(NO_RUNNER, shop)
    agent = Agent(twiceshy, "claude-code", shop)
    given = [id in agent.makes(NO_RUNNER) for _ in range(MAX_REPEATS + 1)]
    assert given == [True] * MAX_REPEATS + [False]
    assert id in agent.ran("pytest", NO_RUNNER.error, 127, agent_id="helper-1")


def test_a_hint_over_the_users_budget_is_not_given(twiceshy, shop):
    twiceshy.teach(NO_RUNNER, shop)
    twiceshy("config", "set", "recall.hint_tokens", "5")
    assert Agent(twiceshy, "codex", shop).makes(NO_RUNNER) == ""


def test_a_hint_is_counted_but_is_never_evidence(twiceshy, shop):
    id = twiceshy.teach(NO_RUNNER, shop)
    agent = Agent(twiceshy, "claude-code", shop)
    hint = agent.prompt("Run pytest.").context
    agent.session.row("attachment", attachment={"type": "hook_additional_context", "content": hint})
    agent.stop()
    twiceshy("learn")
    lesson = twiceshy.json("show", id)
    assert (lesson["count"], lesson["outcomes"]["shown"]) == (1, 1)
    assert twiceshy.json("status")["given"] == {"lessons": 1, "tokens": tokens(hint)}
