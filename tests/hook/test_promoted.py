"""The brief leaves out what this host loads from this checkout, and nothing else."""

import pytest

from tests.support.agent import Agent
from tests.support.product import git
from tests.support.promoting import RULE, lay_out, upkeep


@pytest.fixture(autouse=True)
def id(twiceshy, shop, monkeypatch):
    twiceshy.install()
    monkeypatch.chdir(shop)
    return twiceshy.remember(RULE, shop)


def test_only_a_checkout_that_lacks_the_line_is_told(twiceshy, host, shop, id):
    git(shop, "worktree", "add", "../fix")
    twiceshy("promote", id, "--yes")
    (shop / "src").mkdir()
    agent = Agent(twiceshy, host, shop / "src")
    assert agent.briefed_lessons() == ""
    assert agent.prompt("Are prices whole cents?").context == ""
    assert RULE in Agent(twiceshy, host, shop.parent / "fix").brief()
    (shop / "AGENTS.md").write_text("")
    assert RULE in Agent(twiceshy, host, shop).brief()


@pytest.mark.parametrize(
    ("name", "edit", "told"),
    [
        ("CLAUDE.md", lambda _: "Hides it.", "claude-code"),
        ("AGENTS.override.md", lambda _: "Hides it.", "codex"),
        ("AGENTS.md", lambda text: "word " * 7_000 + f"\n{text}", "codex"),
        ("AGENTS.md", lambda text: text.replace("- [", "<!--\n- ["), "claude-code"),
    ],
)
def test_a_host_that_does_not_get_the_line_is_told(twiceshy, host, shop, id, name, edit, told):
    twiceshy("promote", id, "--yes")
    lay_out(shop, {name: edit((shop / "AGENTS.md").read_text())})
    assert (RULE in Agent(twiceshy, host, shop).brief()) == (host == told)


def test_a_subagent_that_may_load_no_file_is_told(twiceshy, host, shop, id):
    twiceshy("promote", id, "--yes")
    assert (RULE in Agent(twiceshy, host, shop).subagent_brief()) == (host == "claude-code")


def test_what_the_user_wrote_themselves_is_not_repeated(twiceshy, host, shop):
    twiceshy.remember("Use pnpm, not npm.", shop)
    lay_out(shop, {"AGENTS.md": "# Rules\n\n- Always use pnpm instead of npm\n"})
    upkeep()
    brief = Agent(twiceshy, host, shop).brief()
    assert RULE in brief
    assert "pnpm" not in brief
    lay_out(shop, {"AGENTS.md": "# Rules\n\n- Always use npm instead of pnpm\n"})
    assert "pnpm" in Agent(twiceshy, host, shop).brief()
