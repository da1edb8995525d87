"""The MCP server and the skill in the real hosts, as `init` installs them."""

import json

import pytest

from tests.support import rig
from tests.support.product import host, repository, twiceshy
from twiceshy.hosts import HOSTS

__all__ = ["host", "twiceshy"]

RULE, ELSEWHERE = "Prices are whole cents.", "Posts are written in prose."
DOUBTFUL = "stop adding semicolons to statements"
INVENTED = "we don't use tabs in this codebase"
# Hosts begin a turn without a server that is still starting, and a scripted model does not pause.
PATIENT = {"CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "60000"}


def call(host, tool, **arguments):
    name = f"mcp__twiceshy__{tool}"
    if host == "codex":
        return {"tool": "exec", "input": f"text(await tools.{name}({json.dumps(arguments)}));"}
    return {"tool": name, "input": arguments}


@pytest.fixture(autouse=True)
def installed(twiceshy, home, monkeypatch):
    """With a moved data folder, of which the hosts' environment says nothing."""
    monkeypatch.setenv("TWICESHY_HOME", str(home / "my 数据"))
    (home / ".claude").mkdir()
    allowed = {"permissions": {"allow": ["mcp__twiceshy", "Skill"]}}  # the user's own yes
    (home / ".claude/settings.json").write_text(json.dumps(allowed | {"env": PATIENT}))
    twiceshy.install(mcp=True)
    with (home / ".codex/config.toml").open("a") as config:
        config.write("required = true\nstartup_timeout_sec = 60\n")
    yield
    twiceshy.wait_for_hosts()


@pytest.fixture
def typed(twiceshy, home, project, drive, codex_hooks):
    """A turn that a person types in an editor. A script's words are never a quotable rule."""

    def typed(host, prompt, steps):
        if host == "claude-code":
            env = {"CLAUDE_CODE_ENTRYPOINT": "claude-vscode", "ANTHROPIC_AUTH_TOKEN": "dummy"}
            read = drive(host, project, steps, prompt=prompt, env=env).read
        else:
            trust = "".join(
                f"[hooks.state.{json.dumps(one['key'])}]\ntrusted_hash = '{one['currentHash']}'\n"
                for one in codex_hooks()["hooks"]
            )
            with (home / ".codex/config.toml").open("a") as config:
                config.write(trust)
            turn = {"steps": [*steps, {"say": "Done."}], "prompt": prompt}
            done = rig.ask("codex-typed", home=home, project=project, **turn)
            read = {int(number): text for number, text in done.items()}
        twiceshy.wait_for_hosts()
        return read

    return typed


def test_the_agent_sees_the_skill_and_calls_every_tool(twiceshy, host, home, project, drive):
    id = twiceshy.remember(RULE, project)
    twiceshy.remember(ELSEWHERE, repository(home / "blog"))
    (project / "src").mkdir()
    (project / "src/mcp.py").write_text("raise SystemExit('the project was imported')")
    skill = HOSTS[host].folder / "skills/twiceshy/SKILL.md"
    steps = [
        call(host, "search", query=""),
        call(host, "status"),
        call(host, "remember", text="Use tabs."),
        call(host, "reflect", context="Import", reflection="It was slow", lesson="Batch the rows."),
        f"cat {skill}" if host == "codex" else {"tool": "Skill", "input": {"skill": "twiceshy"}},
    ]
    read = drive(host, project / "src", steps).read
    assert {"codex": "twiceshy/SKILL.md", "claude-code": "twiceshy: Searches"}[host] in read[1]
    assert "The twiceshy skill says when" in read[1]
    assert f"[{id}] (preference) {RULE}" in read[2]
    assert "Lessons that hold here: 1" in read[3]
    assert "Never record one-off orders" in read[6]
    assert ELSEWHERE not in read[6]
    waiting = [one for one in twiceshy.lessons() if one["status"] == "candidate"]
    assert {(one["text"], one["projects"][0]["name"]) for one in waiting} == {
        ("Use tabs.", "shop"),
        ("Batch the rows.", "shop"),
    }


def test_an_agents_true_quote_makes_a_rule_active(twiceshy, host, typed):
    step = call(host, "remember", text="Do not write semicolons.", quote=DOUBTFUL)
    typed(host, DOUBTFUL, [step])
    (lesson,) = twiceshy.lessons()
    assert (lesson["status"], lesson["text"]) == ("active", "Do not write semicolons.")
    assert [one["name"] for one in lesson["projects"]] == ["shop"]


def test_an_invented_quote_makes_nothing_active(twiceshy, host, typed):
    typed(host, DOUBTFUL, [call(host, "remember", text="Do not use tabs.", quote=INVENTED)])
    assert {one["text"]: one["status"] for one in twiceshy.lessons()} == {
        DOUBTFUL: "candidate",
        "Do not use tabs.": "retired",
    }


def test_a_session_that_is_switched_off_is_given_nothing_and_keeps_nothing(
    twiceshy, host, project, drive
):
    id = twiceshy.remember(RULE, project)
    steps = [call(host, "search", query="prices"), call(host, "remember", text="Use tabs.")]
    read = drive(host, project, steps, env={"TWICESHY_OFF": "1"}).read
    assert [read[number].count("runs with TWICESHY_OFF") for number in (1, 2, 3)] == [0, 1, 2]
    assert RULE not in read[3]
    assert [one["id"] for one in twiceshy.lessons()] == [id]


def test_claude_code_finds_the_server_in_a_moved_or_older_file(
    twiceshy, home, project, drive, monkeypatch
):
    for name, older in (("moved", False), ("older", True)):
        (folder := home / name).mkdir()
        if older:
            (folder / ".config.json").write_text("{}")
        monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(folder))
        twiceshy.install(mcp=True)
        run = drive("claude-code", project, [], env=PATIENT | {"CLAUDE_CONFIG_DIR": str(folder)})
        assert "mcp__twiceshy__remember" in run.read[1]
        twiceshy("uninstall", "--yes")
        state = json.loads((folder / (".config.json" if older else ".claude.json")).read_text())
        assert ("mcpServers" in state, "userID" in state) == (False, True)
