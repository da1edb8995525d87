"""A rule arrives when its path or its program comes up, or its main words do."""

import pytest

from tests.support.agent import Agent

BILLING = "Amounts under src/billing/ are whole cents."
HELM = "Pass the region to `helm` as a value."


@pytest.fixture(autouse=True)
def installed(twiceshy):
    twiceshy.install()


def reads(agent, path, **fields):
    given = {"file_path": str(agent.session.cwd / path)}
    return agent.fire("PostToolUse", tool_name="Read", tool_input=given, **fields).context


def test_a_rule_comes_once_at_the_first_read_under_its_path(twiceshy, shop, blog):
    id = twiceshy.remember(BILLING, shop)
    agent = Agent(twiceshy, "claude-code", shop)
    assert reads(agent, "src/billing.py") == reads(agent, "../blog/src/billing/a.py") == ""
    assert BILLING in reads(agent, "src/billing/tax.py")
    assert reads(agent, "src/billing/rate.py") == ""
    assert BILLING in reads(agent, "src/billing/rate.py", agent_id="helper")
    assert reads(Agent(twiceshy, "claude-code", blog), "src/billing/tax.py") == ""
    briefed = Agent(twiceshy, "claude-code", shop)
    assert id in briefed.brief()
    assert reads(briefed, "src/billing/tax.py") == ""


def test_a_command_brings_the_rules_of_its_program_and_of_what_it_reads(twiceshy, host, shop):
    for rule in (BILLING, HELM, "*.sql files end with a semicolon."):
        twiceshy.remember(rule, shop)
    agent = Agent(twiceshy, host, shop)
    assert agent.ran("echo helm src/billing", "helm", 0) == ""
    assert HELM in agent.ran("rtk helm list", "none", 0)
    assert agent.ran("helm list", "none", 0) == ""
    assert BILLING in agent.ran("cd src && sed -n 1,9p billing/tax.py", "rate = 1", 0)
    assert "semicolon" in agent.ran("cat db/a.sql", "select 1", 0)


def test_a_full_brief_leaves_out_the_rules_that_will_arrive_by_themselves(twiceshy, shop):
    twiceshy("config", "set", "recall.brief_tokens", "110")
    general = twiceshy.remember("Answer briefly.", shop)
    rules = [
        f"Files in src/{name}/ have an owner, who is {name}."
        for name in ("ann", "bo", "cyd", "dee")
    ]
    for rule in rules:
        twiceshy.remember(rule, shop)
    agent = Agent(twiceshy, "claude-code", shop)
    brief = agent.subagent_brief()
    left_out = [rule for rule in rules if rule not in brief]
    assert general in brief
    assert left_out
    for rule in left_out:
        assert rule in reads(agent, f"{rule.split()[2]}a.py", agent_id="helper-1")


@pytest.mark.parametrize(
    ("rule", "prompt", "other"),
    [
        ("Database migrations need a rollback step.", "Migrate the databases.", "Add a database."),
        (HELM, "Bump the helm chart.", "Take the helmet off."),
        ("Keep `order_total` in step with refunds.", "Is order_total right?", "Order it."),
        ("Invoices are never rounded.", "Look at invoice_rounding.py", "Look at invoice.py"),
    ],
)
def test_a_prompt_finds_a_rule_by_its_main_words(twiceshy, shop, rule, prompt, other):
    id = twiceshy.remember(rule, shop)
    agent = Agent(twiceshy, "codex", shop)
    assert agent.prompt(other).context == ""
    assert id in agent.prompt(prompt).context


def test_search_finds_main_words_and_parts_and_tells_of_candidates(twiceshy, shop, monkeypatch):
    monkeypatch.chdir(shop)
    id = twiceshy.remember("Back up PostgreSQL before a migration.", shop)
    for text in ("postgres", "how to migrate the postgresql", "gresql migr"):
        assert [one["id"] for one in twiceshy.json("search", text)] == [id], text
    assert twiceshy.json("search", "postgres", "mysql") == twiceshy.json("search", "re") == []
    with monkeypatch.context() as inside:
        inside.setenv("CLAUDECODE", "1")
        twiceshy("remember", "Redis holds the carts.")
    assert "only 1 candidate" in twiceshy("search", "redis").err
