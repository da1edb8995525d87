"""Instruction files in the real hosts."""

import re

import pytest

from tests.live.test_loop import SUBAGENT_STEPS, turn
from tests.support.product import host, twiceshy
from tests.support.promoting import RULE, holding, lay_out
from twiceshy.hook import instructions
from twiceshy.hosts import HOSTS

__all__ = ["host", "turn", "twiceshy"]

# Under the home folder. Each file also gets a word of its own, unless it is to be blank.
LAYOUTS = {
    "everything that hides nothing": dict.fromkeys(
        ".claude/CLAUDE.md .claude/rules/u.md .codex/AGENTS.md AGENTS.md shop/AGENTS.md "
        "shop/.claude/AGENTS.md shop/.claude/rules/r.md shop/sub/AGENTS.md".split(),
        "{}",
    )
    | {"shop/.claude/rules/later.md": "---\npaths:\n  - '*.go'\n---\n{}"},
    "above": dict.fromkeys(
        ("CLAUDE.md", "shop/AGENTS.md", ".codex/AGENTS.md", ".codex/AGENTS.override.md"), "{}"
    ),
    "below": dict.fromkeys(
        ("shop/AGENTS.md", "shop/sub/CLAUDE.local.md", "shop/sub/AGENTS.override.md"), "{}"
    ),
    "blank": {"shop/AGENTS.md": "{}", ".codex/AGENTS.md": "{}"}
    | dict.fromkeys(
        ("shop/CLAUDE.md", "shop/AGENTS.override.md", ".codex/AGENTS.override.md"), "\n"
    ),
    "imported": {"shop/CLAUDE.md": "@AGENTS.md\n\n<!--\n{}\n-->", "shop/AGENTS.md": "{}"},
    "imported nearby": {"shop/sub/CLAUDE.md": "@AGENTS.md", "shop/sub/AGENTS.md": "{}"}
    | {".claude/CLAUDE.md": "See @more.md", ".claude/more.md": "{}"},
    "excluded": dict.fromkeys(
        ".claude/CLAUDE.md shop/CLAUDE.md shop/sub/CLAUDE.md shop/.claude/rules/a.md "
        "shop/.claude/rules/b.md shop/AGENTS.md".split(),
        "{}",
    )
    | {
        ".claude/settings.json": '{{"claudeMdExcludes": ["**/shop/CLAUDE.md", "CLAUDE.md"]}}',
        "shop/sub/.claude/settings.json": '{{"claudeMdExcludes": ["**/rules/{{a,c}}.*"]}}',
    },
    "long": {"shop/AGENTS.md": "{}\n" + "word " * 6_600, "shop/sub/AGENTS.md": "{}"},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_host_loads_the_files_that_we_say(drive, home, project, host, layout):
    files = LAYOUTS[layout].items()
    lay_out(home, {name: text.format(f"LOADED={name}=") for name, text in files})
    (project / "sub").mkdir(exist_ok=True)
    ours = instructions.loaded(HOSTS[host].loading(), str(project / "sub"), instructions.Disk())
    expected, read = "".join(text for _, text, _ in ours), drive(host, project / "sub", []).read[1]
    assert set(re.findall("LOADED=(.*?)=", expected)) == set(re.findall("LOADED=(.*?)=", read))


@pytest.mark.parametrize(
    ("files", "scope"),
    [(["AGENTS.md"], "project"), (["CLAUDE.md"], "project"), (["AGENTS.md"], "global")],
)
def test_a_promoted_rule_reaches_the_model_exactly_once(
    twiceshy, turn, home, project, host, files, scope
):
    lay_out(project, dict.fromkeys(files, "The shop's own words.\n"))
    id = twiceshy.remember(RULE, project, "--scope", scope)
    twiceshy.remember("Dates are stored in UTC.", project)
    twiceshy("promote", id, "--yes")
    read = turn(host, [], prompt="Should prices be in whole cents?").read[1]
    assert holding(home, RULE)
    assert read.count(RULE) == 1
    assert read.count("Dates are stored in UTC.") == 1
    assert ("The shop's own words." in read) == (host == "claude-code" or files == ["AGENTS.md"])


def test_a_subagent_of_codex_reads_a_promoted_rule_exactly_once(twiceshy, turn, project):
    twiceshy("promote", twiceshy.remember(RULE, project), "--yes")
    run = turn("codex", [{"say": "Looked.", "when": "NEW_TASK"}, *SUBAGENT_STEPS["codex"]])
    assert "Carry on." not in run.read[1]
    assert run.read[1].count(RULE) == 1
