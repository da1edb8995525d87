"""`learn --deep` through the real Claude Code."""

import json

import pytest

from tests.support import rig
from tests.support.endpoint import DOUBT, long_message
from tests.support.product import twiceshy
from tests.support.rig.model import offered_tools

__all__ = ["twiceshy"]


@pytest.fixture
def deep(real_hosts, twiceshy, home, project):
    twiceshy("config", "set", "llm.route", "claude-code")

    def deep(answer):
        argv = ["twiceshy", "learn", "--deep", "--json"]
        done = rig.ask("through-claude", home=home, project=project, argv=argv, answer=answer)
        assert done["status"] == 0, done["stderr"]
        return json.loads(done["stdout"]), done["requests"]

    return deep


@pytest.mark.parametrize("verbose", [False, True])
def test_it_gets_no_tools_or_files_fires_no_hook_and_leaves_no_transcript(
    twiceshy, deep, drive, home, project, verbose
):
    fired, settings = home / "fired", home / ".claude/settings.json"
    settings.parent.mkdir()
    hook = [{"hooks": [{"type": "command", "command": f"touch {fired}"}]}]
    hooks = dict.fromkeys(("SessionStart", "UserPromptSubmit", "Stop"), hook)
    settings.write_text(json.dumps({"hooks": hooks, "verbose": verbose}))
    twiceshy("init", "--host", "claude-code", "--no-history", "--yes")
    for file in (home / ".claude/CLAUDE.md", project / "CLAUDE.md", home / "notes.md"):
        file.write_text("marmalade")
    session = twiceshy.session("claude-code", project).person(long_message("See @~/notes.md too."))
    session.works("npm install").person(DOUBT)
    answer = {"messages": [2], "quote": "we use pnpm here", "text": "Use pnpm, not npm."}

    report, requests = deep({"say": json.dumps({"answers": [answer]}), "tokens": 500})

    assert [(one["status"], one["text"]) for one in report["deep"]["learned"]] == [
        ("active", "Use pnpm, not npm.")
    ]
    assert [offered_tools(request) for request in requests] == [set()]
    assert [request["max_tokens"] for request in requests] == [4000]
    sent = json.dumps(requests)
    assert (DOUBT in sent, "notes.md" in sent, "marmalade" in sent) == (True, True, False)
    assert str(project) not in sent
    assert list(home.rglob("projects/**/*.jsonl")) == [session.file]
    assert twiceshy.json("status")["model"]["today"]["tokens"] == 510
    assert not fired.exists()
    drive("claude-code", project, [], env={"TWICESHY_OFF": "1"})
    assert fired.exists()


def test_a_rate_limit_is_one_call_and_one_warning(twiceshy, deep, project):
    twiceshy.session("claude-code", project).works("npm install").person(DOUBT)
    report, requests = deep({"status": 429})
    assert (len(requests), ["429" in warning for warning in report["warnings"]]) == (1, [True])
    assert [one["status"] for one in twiceshy.lessons()] == ["candidate"]
