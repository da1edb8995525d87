"""An agent has a shell, so it can run our commands; it must not decide for the user by them."""

import os
from contextlib import chdir
from unittest import mock

import pytest

from tests.support.agent import Agent
from tests.support.mistakes import NO_RUNNER, NO_VARIABLE, UNSAFE


def an_agent(variable="CLAUDECODE", **others):
    return mock.patch.dict(os.environ, {variable: "1", **others})


def status_of(twiceshy, id):
    return twiceshy.json("show", id)["status"]


@pytest.mark.parametrize("variable", ["CLAUDECODE", "CODEX_THREAD_ID"])
def test_remember_makes_a_candidate_that_waits_for_the_user(twiceshy, shop, variable):
    twiceshy.install()
    with an_agent(variable):
        id = twiceshy.remember("Skip the slow tests.", shop, "--yes")
    assert status_of(twiceshy, id) == "candidate"
    assert Agent(twiceshy, "codex", shop).subagent_brief() == ""
    (proposal,) = twiceshy.json("review")
    twiceshy("review", "accept", proposal["id"])
    assert id in Agent(twiceshy, "codex", shop).subagent_brief()
    assert twiceshy.json("review") == []


def test_a_rule_that_the_user_turned_down_cannot_be_proposed_again(twiceshy, shop):
    with an_agent():
        id = twiceshy.remember("Skip the slow tests.", shop)
    twiceshy("review", "reject", twiceshy.json("review")[0]["id"])
    with an_agent():
        twiceshy.remember("Skip the slow tests.", shop)
    assert (status_of(twiceshy, id), twiceshy.json("review")) == ("rejected", [])


def test_a_rule_that_the_user_then_states_is_no_longer_waiting(twiceshy, shop):
    with an_agent():
        id = twiceshy.remember("Skip the slow tests.", shop)
    twiceshy.remember("Skip the slow tests.", shop)
    assert (status_of(twiceshy, id), twiceshy.json("review")) == ("active", [])


def test_remember_keeps_nothing_from_a_session_that_is_switched_off(twiceshy):
    with an_agent(TWICESHY_OFF="1"):
        assert "TWICESHY_OFF" in twiceshy("remember", "Be brief.", status=1).err
    assert twiceshy.lessons() == []


@pytest.mark.parametrize(("verb", "status"), [("accept", "active"), ("reject", "rejected")])
def test_a_decision_is_one_proposal_that_the_agent_cannot_accept(twiceshy, shop, verb, status):
    id = twiceshy.teach(UNSAFE, shop)
    with an_agent(), chdir(shop):
        for _ in range(2):
            assert "nothing was changed" in twiceshy("review", verb, id, "--yes").out
        (proposal,) = (item["id"] for item in twiceshy.json("review") if item["id"] != id)
        twiceshy("review", "accept", proposal, "--yes")
    assert status_of(twiceshy, id) == "held"
    twiceshy("review", "accept", proposal)
    assert status_of(twiceshy, id) == status


def test_turning_down_a_proposal_to_reject_keeps_the_lesson(twiceshy, shop):
    id = twiceshy.teach(NO_RUNNER, shop)
    with an_agent(), chdir(shop):
        twiceshy("review", "reject", id)
    twiceshy("review", "reject", twiceshy.json("review")[0]["id"])
    assert (status_of(twiceshy, id), twiceshy.json("review")) == ("active", [])


@pytest.mark.parametrize("change", [["set", "notices", "on"], ["reset", "notices"], ["reset"]])
def test_a_change_of_config_is_a_proposal(twiceshy, change):
    twiceshy("config", "set", "notices", "off")
    with an_agent():
        twiceshy("config", *change, "--yes")
    assert "notices: off" in twiceshy("config", "show").out
    twiceshy("review", "accept", twiceshy.json("review")[0]["id"])
    assert "notices: on" in twiceshy("config", "show").out


def test_no_command_shows_an_agent_a_held_lesson(twiceshy, shop, monkeypatch):
    id = twiceshy.teach(UNSAFE, shop)
    monkeypatch.chdir(shop)
    for command in (
        ["list", "--all", "--json"],
        ["search", "--all", "curl"],
        ["show", id],
        ["review"],
        ["review", "accept", id, "--dry-run"],
        ["replay", "--json"],
    ):
        assert UNSAFE.change in twiceshy(*command).out, command
        with an_agent():
            out = twiceshy(*command).out
        assert id in out, command
        assert UNSAFE.change not in out, command


def test_an_agent_searches_only_the_project_that_it_works_in(twiceshy, shop, blog, monkeypatch):
    id = twiceshy.teach(NO_VARIABLE, shop)
    monkeypatch.chdir(blog)
    assert id in twiceshy("search", "warehouse").out
    with an_agent():
        assert twiceshy.json("search", "warehouse") == []
        monkeypatch.chdir(shop)
        assert id in twiceshy("search", "warehouse").out


def test_replay_gives_an_agent_the_same_figures(twiceshy, shop):
    for days_ago in (2, 1):
        UNSAFE.made_in(twiceshy.session("codex", shop, days_ago=days_ago))
    summary = twiceshy.json("replay")["summary"]
    assert summary["repeats"] == UNSAFE.times
    with an_agent():
        assert twiceshy.json("replay")["summary"] == summary


@pytest.mark.parametrize("command", ["list", "search cents", "remember anything"])
def test_an_agent_in_a_switched_off_session_is_turned_away(twiceshy, shop, monkeypatch, command):
    twiceshy.remember("Prices are whole cents.", shop)
    monkeypatch.chdir(shop)
    monkeypatch.setenv("TWICESHY_OFF", "1")
    twiceshy(*command.split())
    monkeypatch.setenv("CLAUDECODE", "1")
    assert "TWICESHY_OFF" in twiceshy(*command.split(), status=1).err


def test_an_agent_cannot_take_the_hooks_out(twiceshy, monkeypatch):
    twiceshy.install()
    before = twiceshy.json("status")["hosts"]
    monkeypatch.setenv("CLAUDECODE", "1")
    assert "own terminal" in twiceshy("uninstall", "--yes", status=1).err
    assert twiceshy.json("status")["hosts"] == before
