"""What a session is told when it starts."""

import re

import pytest

from tests.support.agent import REQUEST, Agent
from tests.support.mistakes import NO_RUNNER, NO_VARIABLE, UNSAFE, WRONG_FLAG
from twiceshy.core.text import tokens
from twiceshy.hook.index import FILE_NAME


@pytest.fixture(autouse=True)
def installed(twiceshy):
    twiceshy.install()


def ids_in(brief):
    return re.findall(r"^- \[(\w+)\]", brief, re.MULTILINE)


def test_with_no_lessons_only_notes_are_asked_for_and_again_after_compaction(twiceshy, host, shop):
    agent = Agent(twiceshy, host, shop)
    assert agent.brief().startswith(REQUEST)
    assert agent.brief("compact") == agent.brief()
    assert len(agent.brief().split()) < 100
    assert agent.subagent_brief() == ""


@pytest.mark.parametrize("key", ["notes.enabled", "nudge.enabled"])
def test_notes_can_be_switched_off_under_either_name(twiceshy, shop, key):
    twiceshy("config", "set", key, "off")
    assert Agent(twiceshy, "codex", shop).brief() == ""


def test_a_mistake_in_one_host_is_known_to_the_next_session_of_the_other(twiceshy, host, shop):
    first = Agent(twiceshy, "codex" if host == "claude-code" else "claude-code", shop)
    NO_RUNNER.made_in(first.session)
    first.stop()
    brief = Agent(twiceshy, host, shop).brief()
    assert NO_RUNNER.change in brief
    assert ids_in(brief) == [lesson["id"] for lesson in twiceshy.lessons()]
    assert "say so in words, not by id" in brief


def test_a_subagent_and_a_compacted_session_get_the_brief_too(twiceshy, host, shop):
    id = twiceshy.teach(NO_RUNNER, shop)
    agent = Agent(twiceshy, host, shop)
    assert ids_in(agent.brief()) == [id]
    assert ids_in(agent.subagent_brief()) == [id]
    assert ids_in(agent.brief("compact")) == [id]


def test_the_users_rules_come_first_and_then_what_comes_back_most(twiceshy, shop):
    once = twiceshy.teach(NO_VARIABLE, shop)
    twiceshy.teach(NO_RUNNER, shop, days_ago=9)
    twice = twiceshy.teach(NO_RUNNER, shop, days_ago=8)
    rule = twiceshy.remember("Prices are whole cents.", shop)
    brief = Agent(twiceshy, "codex", shop).brief()
    assert ids_in(brief) == [rule, twice, once]
    assert "left out" not in brief
    said, observed = brief.split("What was observed:")
    assert (ids_in(said), ids_in(observed)) == ([rule], [twice, once])


@pytest.fixture
def crowded(twiceshy, shop):
    """More rules than fit, and one failure."""
    for number in range(12):
        twiceshy.remember(" ".join(f"w{number}x{word}" for word in range(70)), shop)
    return twiceshy.teach(NO_RUNNER, shop)


def test_rules_have_their_own_budget_and_say_how_many_are_left_out(twiceshy, shop, crowded):
    said, observed = Agent(twiceshy, "codex", shop).brief().split("What was observed:")
    assert 1000 < tokens(said.partition("\n")[2]) <= 1200
    assert f"({12 - len(ids_in(said))} more left out" in said
    assert ids_in(observed) == [crowded]


def test_a_budget_for_the_whole_brief_takes_in_the_request(twiceshy, shop, crowded):
    for budget, is_asked in ((1600, True), (400, False)):
        twiceshy("config", "set", "recall.brief_tokens", budget)
        brief = Agent(twiceshy, "codex", shop).brief()
        assert (tokens(brief) <= budget, REQUEST in brief) == (True, is_asked)
        assert len(ids_in(brief)) >= 2


def test_a_project_can_set_its_own_budget(twiceshy, shop, blog):
    (shop / ".twiceshy").mkdir()
    (shop / ".twiceshy/config.yaml").write_text("recall:\n  brief_tokens: 0\n")
    twiceshy.remember("Prices are whole cents.", shop)
    everywhere = twiceshy.remember("Answer briefly.", blog, "--scope", "global")
    assert Agent(twiceshy, "codex", shop).subagent_brief() == ""
    assert ids_in(Agent(twiceshy, "codex", blog).subagent_brief()) == [everywhere]


def test_another_projects_lessons_stay_out_until_a_second_project_meets_them(
    twiceshy, home, shop, blog
):
    twiceshy.teach(NO_VARIABLE, shop)
    twiceshy.teach(WRONG_FLAG, shop)
    assert Agent(twiceshy, "codex", blog).subagent_brief() == ""
    shared = twiceshy.teach(WRONG_FLAG, blog)
    assert ids_in(Agent(twiceshy, "codex", home).subagent_brief()) == [shared]


def test_a_lesson_about_one_hosts_sandbox_is_not_given_to_the_other(twiceshy, shop):
    session = twiceshy.session("codex", shop)
    session.fails("git fetch origin", "ssh: Could not resolve hostname example.com", 128)
    session.works("git fetch origin", escalated=True)
    twiceshy("learn")
    assert "sandbox" in Agent(twiceshy, "codex", shop).subagent_brief()
    assert Agent(twiceshy, "claude-code", shop).subagent_brief() == ""


def test_a_lesson_for_one_host_adds_a_line_to_the_index_and_not_a_second_brief(twiceshy, shop):
    twiceshy.remember("Prices are whole cents.", shop)
    before = (twiceshy.data / FILE_NAME).read_bytes().count(b"whole cents")
    session = twiceshy.session("codex", shop)
    session.fails("git fetch origin", "ssh: Could not resolve hostname example.com", 128)
    twiceshy("learn", session.works("git fetch origin", escalated=True).file)
    index = (twiceshy.data / FILE_NAME).read_bytes()
    assert b"sandbox" in index
    assert index.count(b"whole cents") == before


def test_a_held_lesson_reaches_no_agent_until_accepted_nor_after_being_rejected(twiceshy, shop):
    def told():
        agent = Agent(twiceshy, "claude-code", shop)
        return [UNSAFE.change in text for text in (agent.subagent_brief(), agent.makes(UNSAFE))]

    id = twiceshy.teach(UNSAFE, shop)
    assert told() == [False, False]
    twiceshy("review", "accept", id)
    assert told() == [True, True]
    twiceshy("review", "reject", id)
    assert told() == [False, False]
