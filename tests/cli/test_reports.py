"""The panel of `status`, and `digest`."""

import contextlib
import re
import time
from datetime import timedelta

import pytest

from tests.cli.test_run_by_an_agent import an_agent
from tests.support.agent import Agent
from tests.support.mistakes import NO_RUNNER, NO_VARIABLE, UNSAFE, WRONG_FLAG
from tests.support.upkeep import DAY
from twiceshy.engine.home import Home
from twiceshy.store import proposals

RULE = "Prices are whole cents."
SAID = "From now on, always use pnpm in this repo, never npm."
DOWN = ("curl -f https://api.shop.example/v2", "curl: (22) The requested URL returned error: 404")


@pytest.fixture
def week(twiceshy, shop, monkeypatch):
    """A bit of everything, all of it in the shop."""
    twiceshy.install()
    monkeypatch.chdir(shop)
    ids = {
        "cold": twiceshy.teach(NO_VARIABLE, shop, days_ago=100),
        "helpful": twiceshy.teach(NO_RUNNER, shop, days_ago=3),
        "rule": twiceshy.remember(RULE, shop),
    }
    twiceshy("promote", ids["rule"], "--to", "AGENTS.md", "--yes")
    for days in (50, 2, 1):
        session = twiceshy.session("codex", shop, days_ago=days).person("Carry on.")
        session.fails(*DOWN, 22).agent("I don't have access to your calendar.")
    old = twiceshy.session("codex", shop, days_ago=60).person("Carry on.")
    old.fails("mk --fast", "error: unknown option '--fast'", 2).agent()
    agent = Agent(twiceshy, "claude-code", shop)
    agent.session.clock += timedelta(minutes=11)
    agent.brief()
    agent.makes(NO_RUNNER)
    agent.ran(NO_RUNNER.right, "ok", 0)
    twiceshy("learn")
    ids["held"] = twiceshy.teach(UNSAFE, shop, days_ago=2)
    twiceshy("maintain")
    return ids


def test_the_panel_counts_everything(twiceshy, week):
    report = twiceshy.json("status")
    recorded = report["recorded"]
    assert {kind: n for kind, n in recorded["today"].items() if n} == {"preference": 1}
    assert [sum(recorded[span].values()) for span in ("week", "total")] == [3, 7]
    assert report["tiers"] == {"hot": 1, "warm": 1, "cold": 1}
    assert report["promotions"] == {"~/work/shop/AGENTS.md": 1}
    assert report["archive"] == {"lessons": 1, "months": 1}
    spent = report["given"]["tokens"]
    assert report["tokens"] == {"today": spent, "budget": 3000, "enforced": False}
    assert [(one["id"], one["helped"]) for one in report["helped_most"]] == [(week["helpful"], 1)]
    text = twiceshy("status", "--all").out
    for part in ("1 hot, 1 warm, 1 cold", "1 in ~/work/shop/AGENTS.md", "of 3,000", "Helped most"):
        assert part in text
    assert twiceshy("status", "--line").out == (
        f"twiceshy: 3 active; 1 new today; 1 to review; {spent}/3,000 tokens today\n"
    )


def test_status_says_in_ten_lines_what_was_said_again_broken_and_repeated(twiceshy, shop, blog):
    twiceshy.install()
    for days_ago in (70, 40, 9):
        twiceshy.session("codex", shop, days_ago=days_ago).person(SAID).agent()
        mistake = twiceshy.teach(NO_RUNNER, shop, days_ago=days_ago)
    twiceshy.teach(NO_VARIABLE, shop, days_ago=3)  # a first time is no repeat
    twiceshy("learn")
    guarded = twiceshy.remember("Never run `git push --force`.", shop)
    twiceshy("guard", guarded, "--yes")
    Agent(twiceshy, "codex", shop).stop()
    agent = Agent(twiceshy, "claude-code", shop)
    agent.session.clock += timedelta(minutes=11)
    agent.brief()
    agent.prompt(SAID)
    assert agent.tries("git push --force")
    agent.session.works("git push --force")
    agent.stop()

    recent = twiceshy.json("status")["recent"]
    counts = {
        key: [recent[key][name] for name in ("times", "times_before", "after_brief")]
        for key in ("said_again", "came_back")
    }
    assert counts == {"said_again": [2, 1, 1], "came_back": [1, 1, 0]}
    assert (recent["stopped"], recent["cost"]["sessions"]) == (1, 1)
    out = twiceshy("status").out
    assert len(out.splitlines()) == 10, out
    assert [
        part for part in ("pnpm", "1 of 2", guarded, mistake, "tokens") if part not in out
    ] == []
    assert not re.search(r"\b(hot|warm|Tiers|Archive|Impact)\b", out)
    with contextlib.chdir(blog), an_agent():
        assert "pnpm" not in twiceshy("status").out + twiceshy("status", "--json").out
    twiceshy("review", "reject", mistake)
    assert twiceshy.json("status")["recent"]["came_back"]["times"] == 0


def test_skills_have_a_row_only_once_there_is_one(twiceshy):
    assert "Skills" not in twiceshy("status", "--all").out
    with Home.find().store() as db:
        proposals.add(db, "add skill", None, why="test")
    assert "1 waiting" in twiceshy("status", "--all").out


def listed(report, section):
    return {lesson["id"] for lesson in report[section]}


def test_the_digest_reports_the_week(twiceshy, week):
    report = twiceshy.json("digest")
    assert listed(report, "learned") == {week["helpful"], week["rule"]}
    assert (listed(report, "promoted"), listed(report, "cooled")) == (
        {week["rule"]},
        {week["cold"]},
    )
    assert len(report["archived"]) == 1
    (service,) = report["failing_services"]
    assert (service["service"], service["failures"]) == ("api.shop.example", 2)
    assert twiceshy.json("digest", "--days", 60)["failing_services"][0]["failures"] == 3
    text = twiceshy("digest").out
    for part in (RULE, "AGENTS.md", "Cooled (1)", "Archived (1)", "2 failures", "your calendar"):
        assert part in text
    twiceshy("digest", "--days", 0, status=2)


def test_an_agent_reads_nothing_held_and_nothing_of_another_project(
    twiceshy, week, shop, blog, monkeypatch
):
    def read():
        reports = (["status"], ["digest"], ["status", "--json"], ["digest", "--json"])
        return "".join(twiceshy(*arguments).out for arguments in reports)

    own = twiceshy.teach(WRONG_FLAG, blog, days_ago=1)
    twiceshy.teach(UNSAFE, shop)
    monkeypatch.setenv("CLAUDECODE", "1")
    in_the_shop = read()
    assert RULE in in_the_shop
    assert not any(part in in_the_shop for part in (week["held"], "/ping", "--insecure", own))
    monkeypatch.chdir(blog)
    in_the_blog = read()
    assert own in in_the_blog
    assert not any(part in in_the_blog for part in (*week.values(), "shop", "calendar", "uv run"))


def looks(twiceshy, monkeypatch, days):
    start, found = time.time(), []
    for day in days:
        monkeypatch.setattr(time, "time", lambda day=day: start + day * DAY)
        found += [day] * len(twiceshy.json("digest")["another_look"])
    return found


def test_a_rule_comes_up_at_growing_intervals(twiceshy, shop, monkeypatch):
    twiceshy.remember(RULE, shop)
    twiceshy.teach(NO_RUNNER, shop)
    assert looks(twiceshy, monkeypatch, range(0, 500, 7)) == [35, 63, 126, 245, 483]


def test_a_turn_that_nobody_read_is_not_lost(twiceshy, shop, monkeypatch):
    twiceshy.remember(RULE, shop)
    assert looks(twiceshy, monkeypatch, [1, 50, 50.1, 52]) == [50, 50.1]


def test_on_a_new_machine_the_digest_is_empty_and_writes_nothing(twiceshy):
    assert twiceshy("digest").out == "Nothing to report from the last 7 days.\n"
    assert not twiceshy.data.exists()
