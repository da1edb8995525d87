"""What a session is told when the person speaks, and what the person is told."""

import pytest

from tests.support.agent import Agent
from tests.support.mistakes import NO_RUNNER, UNSAFE, WRONG_FLAG
from tests.support.product import SILENCE
from twiceshy.core.text import tokens


@pytest.fixture(autouse=True)
def installed(twiceshy):
    twiceshy.install()


def test_a_prompt_that_names_the_command_gets_its_lesson_once(twiceshy, host, shop):
    id = twiceshy.teach(NO_RUNNER, shop)
    agent = Agent(twiceshy, host, shop)
    hint = agent.prompt("Please run pytest on the cart.").context
    assert id in hint
    assert NO_RUNNER.change in hint
    assert agent.prompt("Now run pytest again.") == SILENCE
    assert Agent(twiceshy, host, shop).prompt("Run pytest.").context == hint


@pytest.mark.parametrize(
    "prompt",
    [
        "Why is the cart empty?",
        "Rename the pytester module.",
        "Add a database index.",
        "<task-notification>pytest has finished</task-notification>",
    ],
)
def test_a_prompt_that_does_not_clearly_match_gets_nothing(twiceshy, shop, prompt):
    twiceshy.teach(NO_RUNNER, shop)
    twiceshy.remember("Database migrations need a rollback step.", shop)
    assert Agent(twiceshy, "claude-code", shop).prompt(prompt) == SILENCE


def test_a_prompt_in_another_project_gets_nothing(twiceshy, shop, blog):
    twiceshy.teach(NO_RUNNER, shop)
    assert Agent(twiceshy, "codex", blog).prompt("Run pytest.") == SILENCE


def test_a_pasted_error_gets_its_lesson(twiceshy, shop):
    id = twiceshy.teach(NO_RUNNER, shop)
    pasted = "Look at this. " * 200 + f"\n{NO_RUNNER.error}"
    assert id in Agent(twiceshy, "codex", shop).prompt(pasted).context


def test_a_chinese_prompt_matches_a_chinese_rule(twiceshy, host, shop):
    twiceshy.remember("数据库迁移必须写回滚脚本", shop)
    agent = Agent(twiceshy, host, shop)
    assert agent.prompt("首页的数据不对") == SILENCE
    assert "数据库迁移必须写回滚脚本" in agent.prompt("帮我加一个数据库迁移").context


def test_what_the_brief_said_is_not_said_again(twiceshy, shop):
    id = twiceshy.teach(NO_RUNNER, shop)
    agent = Agent(twiceshy, "codex", shop)
    assert id in agent.brief()
    assert agent.prompt("Run pytest.") == SILENCE


def test_a_hint_is_given_again_once_compaction_has_dropped_it(twiceshy, shop):
    twiceshy("config", "set", "recall.brief_tokens", "0")
    id = twiceshy.teach(NO_RUNNER, shop)
    agent = Agent(twiceshy, "codex", shop)
    assert id in agent.prompt("Run pytest.").context
    assert agent.brief("compact") == ""
    assert id in agent.prompt("Run pytest.").context


def test_prompt_hints_stop_at_800_tokens_a_session_but_failure_hints_go_on(twiceshy, shop):
    id = twiceshy.teach(NO_RUNNER, shop)
    topics = [f"alpha{number} beta{number}" for number in range(8)]
    for topic in topics:
        twiceshy.remember(topic + " is ok" * 80, shop)
    agent = Agent(twiceshy, "codex", shop)
    costs = [tokens(agent.prompt(f"Work on {topic}.").context) for topic in topics]
    assert 800 - costs[0] < sum(costs) <= 800
    assert costs[-1] == 0
    assert id in agent.makes(NO_RUNNER)


def test_the_person_is_told_once_what_was_learned_and_the_model_is_not(twiceshy, host, shop):
    agent = Agent(twiceshy, host, shop)
    WRONG_FLAG.made_in(agent.session)
    assert agent.stop() == SILENCE
    reply = agent.prompt("Thanks.")
    assert reply.context == ""
    assert twiceshy.lessons()[0]["id"] in reply.notice
    assert "\n" not in reply.notice
    WRONG_FLAG.made_in(agent.session)
    agent.stop()
    assert agent.prompt("Thanks.") == SILENCE


def test_the_notice_of_a_held_lesson_points_to_review_and_does_not_quote_it(twiceshy, shop):
    agent = Agent(twiceshy, "codex", shop)
    UNSAFE.made_in(agent.session)
    agent.stop()
    notice = agent.prompt("Thanks.").notice
    assert "twiceshy review" in notice
    assert UNSAFE.change not in notice


def test_notices_off_silences_a_waiting_notice_and_all_later_ones(twiceshy, shop):
    agent = Agent(twiceshy, "codex", shop)
    WRONG_FLAG.made_in(agent.session)
    agent.stop()
    twiceshy("config", "set", "notices", "off")
    assert agent.prompt("Thanks.") == SILENCE
    NO_RUNNER.made_in(agent.session)
    agent.stop()
    assert agent.prompt("Thanks.") == SILENCE
    assert len(twiceshy.lessons()) == 2


def test_a_brief_that_waits_for_a_prompt_comes_once_and_no_hint_repeats_it(twiceshy, shop):
    id = twiceshy.teach(NO_RUNNER, shop)
    agent = Agent(twiceshy, "codex", shop)

    def times_given(event="UserPromptSubmit", **fields):
        reply = agent.fire(event, brief_at_prompt=True, prompt="Run pytest.", **fields)
        return reply.context.count(NO_RUNNER.change), f"- [{id}]" in reply.context

    assert [times_given(), times_given()] == [(1, True), (0, False)]
    assert [times_given("SessionStart", source="resume"), times_given()] == [(0, False)] * 2
    assert [times_given("SessionStart", source="compact"), times_given()] == [(0, False), (1, True)]
