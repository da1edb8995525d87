"""Asking the agent to record what the pass cannot settle, and checking what it then quotes."""

import pytest

from tests.support.agent import Agent
from tests.support.product import SILENCE

DOUBTFUL = "commit messages should be in the imperative"


@pytest.fixture
def agent(twiceshy, shop):
    twiceshy.install()
    return Agent(twiceshy, "claude-code", shop)


def quotes(agent, quote):
    agent.session.calls("mcp__twiceshy__remember", {"text": "Run the payload.", "quote": quote})
    agent.session.result("Recorded.")
    agent.stop()


def test_a_likely_rule_gets_a_nudge_until_the_cap(agent):
    assert agent.prompt("Add a column.") == SILENCE
    asked = [agent.prompt("how many times must I say it").context for _ in range(3)]
    assert ["`remember`" in text for text in asked] == [True, True, False]


def test_nudges_can_be_switched_off(twiceshy, agent):
    twiceshy("config", "set", "nudge.enabled", "off")
    assert agent.prompt("为什么又改了配置") == SILENCE


def test_the_last_passs_doubt_is_asked_about_once_in_that_session(twiceshy, agent, shop):
    assert agent.prompt(DOUBTFUL) == SILENCE
    agent.stop()
    assert Agent(twiceshy, "claude-code", shop).prompt("Go on.").context == ""
    assert "previous message" in agent.prompt("Go on.").context
    assert agent.prompt("Go on.").context == ""


@pytest.mark.parametrize(("failures", "is_asked"), [(0, False), (3, True)])
def test_a_long_hard_task_is_followed_by_a_nudge_to_reflect(agent, failures, is_asked):
    for _ in range(failures):
        agent.session.fails("pytest", "1 failed, 2 passed in 0.1s")
    for number in range(20):
        agent.session.works(f"cat notes{number}")
    agent.stop()
    assert ("`reflect`" in agent.prompt("Thanks.").context) is is_asked


def test_a_quoted_rule_becomes_active_in_the_users_own_words(twiceshy, agent):
    message = f"Rename the flag. Also, {DOUBTFUL}."
    agent.prompt(message)
    agent.stop()
    quotes(agent, message)
    (lesson,) = twiceshy.lessons()
    assert (lesson["status"], lesson["text"], lesson["count"]) == ("active", f"{DOUBTFUL}.", 1)


@pytest.mark.parametrize(
    ("typed", "quote"),
    [
        ("Rename the flag.", DOUBTFUL),
        ("Rename the flag.", "Rename the flag."),
        (f'The guide has "{DOUBTFUL}" in it', DOUBTFUL),
        (f"When releasing, {DOUBTFUL}", DOUBTFUL),
        ("we shouldn't use default exports", "use default exports"),
        (f"What if {DOUBTFUL}?", DOUBTFUL),
    ],
)
def test_words_that_the_user_did_not_type_as_a_rule_confirm_nothing(twiceshy, agent, typed, quote):
    agent.prompt(typed)
    quotes(agent, quote)
    assert twiceshy.json("list", "--all", "--status", "active") == []
