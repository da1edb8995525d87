"""A skill's lessons in the real hosts."""

import pytest

from tests.live.test_loop import CHANGE, RIGHT, WRONG, turn
from tests.support.product import host, twiceshy
from tests.support.skills import write_skill
from twiceshy.hosts import HOSTS

__all__ = ["host", "turn", "twiceshy"]

HEADING = "Lessons from earlier runs of the skill deploy:"
POINTER = "The skill deploy covers this"
TOOLS = {
    "claude-code": {"tool": "Skill", "input": {"skill": "deploy"}},
    "codebuddy": {"tool": "Skill", "input": {"skill": "deploy"}},
    "copilot": {"tool": "skill", "input": {"skill": "deploy"}},
    "gemini": {"tool": "activate_skill", "input": {"name": "deploy"}},
    "opencode": {"tool": "skill", "input": {"name": "deploy"}},
}


def install(host):
    return write_skill(HOSTS[host].user_skills(HOSTS[host])[0], "Count with `./stock`.\n")


def test_what_a_run_taught_is_given_however_the_skill_next_loads(twiceshy, turn, host):
    reading = {"read": str(install(host) / "SKILL.md")}
    loading = TOOLS.get(host, reading)
    assert HEADING not in turn(host, [loading, WRONG, RIGHT]).read[4]
    for step in {str(one): one for one in (loading, reading)}.values():
        read = turn(host, [step, "true"], prompt="Deploy it.").read
        assert [read[n].count(HEADING) for n in (1, 2, 3)] == [0, 1, 1]
        assert CHANGE in read[2].partition(HEADING)[2][:400]
        assert read[3].count(POINTER) == 1
    read = turn(host, ["true"], prompt="$deploy" if host == "codex" else "/deploy").read
    assert (read[1].count(HEADING), read[1].count(POINTER)) == (1, 0)
    runs = twiceshy.json("skill", "retro", "deploy")["runs"]
    assert [(one["status"], one["turns"]) for one in (runs[0], runs[-1])] == [("ok", 3), ("ok", 2)]


@pytest.mark.parametrize("name", sorted(set(TOOLS) - {"claude-code"}))
def test_the_other_hosts_tools_for_skills_bring_them_too(twiceshy, turn, name):
    twiceshy.install(name)
    twiceshy("skill", "retro", install(name), "--note", "Use the VPN.")
    read = turn(name, [TOOLS[name]]).read
    assert [read[n].count("Use the VPN.") for n in (1, 2)] == [0, 1]
    assert twiceshy.json("skill", "retro", "deploy")["use"]["runs"] == 1
