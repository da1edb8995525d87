"""What is OpenCode's own: its plugin's other ways in, a project's set-up, and its database."""

import json

from tests.live.test_loop import CHANGE, RIGHT, RULE, TASK, TOOL, WRONG
from tests.support.product import twiceshy
from twiceshy.core.events import Compaction, FileEdit, Prompt, ShellCall, SkillLoad, ToolCall
from twiceshy.hook import instructions
from twiceshy.hosts import HOSTS
from twiceshy.hosts.transcripts import Place

__all__ = ["twiceshy"]

HOST = HOSTS["opencode"]


def events(kind):
    paths = HOST.transcripts.history(HOST)
    batches = (batch for path in paths for batch in HOST.transcripts.batches(path, Place()))
    return [event for batch in batches for event in batch.events if isinstance(event, kind)]


def test_a_project_gets_tools_a_skill_and_a_brief_that_reaches_subagents_and_outlasts_compaction(
    twiceshy, project, drive, monkeypatch
):
    monkeypatch.chdir(project)
    (project / "stock").write_text(TOOL)
    (project / "stock").chmod(0o755)
    twiceshy("init", "--mcp", "--project", "--host=opencode", "--no-history", "--yes")
    twiceshy.remember(RULE, project)
    task = {"description": "Look", "prompt": TASK, "subagent_type": "general"}
    steps = [
        {"tool": "skill", "input": {"name": "twiceshy"}},
        {"tool": "twiceshy_search", "input": {"query": "prices"}},
        {"tool": "task", "input": task},
        WRONG,
        RIGHT,
        {"say": "Counted."},
        {"write": {"path": "a.txt", "text": "hello\n"}, "tokens": 199_000},
    ]
    read = drive("opencode", project, steps, prompt="Count the stock.").read
    twiceshy.wait_for_hosts()

    assert "twiceshy_remember" in read[1]
    assert "<name>twiceshy</name>" in read[1]
    assert [read[n].count(RULE) for n in (1, 3, 4, 8)] == [1, 2, 1, 1]
    assert any(CHANGE in json.dumps(one) for one in twiceshy.lessons())
    (prompt,) = events(Prompt)
    assert (prompt.text, prompt.headless) == ("Count the stock.", True)
    assert {(e.origin.session, bool(e.origin.agent)) for e in events(ShellCall)} == {
        (prompt.origin.session, True)
    }
    assert [call.tool for call in events(ToolCall)] == ["mcp__twiceshy__search", "task"]
    assert [len(events(kind)) for kind in (SkillLoad, FileEdit, Compaction)] == [1, 1, 1]
    notes = twiceshy.data / "sessions"
    assert [one.name for one in notes.iterdir()] == [prompt.origin.session.replace("_", "-")]


def test_a_prompt_and_a_failed_tool_get_hints_and_a_commands_template_is_not_the_persons(
    twiceshy, project, home, drive
):
    (HOST.folder / "commands").mkdir(parents=True)
    (HOST.folder / "commands/tidy.md").write_text("Never use tabs, always use spaces.")
    (project / "app").mkdir()
    (project / "app/tax.py").write_text("RATE = 7\n")
    twiceshy.install("opencode")
    wrong = {"tool": "read", "input": {"filePath": str(project / "tax.py")}}
    right = {"tool": "read", "input": {"filePath": str(project / "app/tax.py")}}
    for _ in range(2):  # a wrong path is a lesson only in its second session
        drive("opencode", project, [wrong, right], prompt="/tidy")
        twiceshy.wait_for_hosts()
    assert events(Prompt) == []
    (lesson,) = twiceshy.lessons()

    id = twiceshy.remember("The warehouse ledger is rebuilt from invoices.", project)
    twiceshy("config", "set", "recall.brief_tokens", "0")
    read = drive("opencode", project, [wrong, right], prompt="Rebuild the warehouse ledger.").read
    twiceshy.wait_for_hosts()
    assert read[1].count(id) == 1
    assert [read[n].count(f"[twiceshy {lesson['id']}]") for n in (1, 2, 3)] == [0, 1, 1]
    assert [one.text for one in events(Prompt)] == ["Rebuild the warehouse ledger."]


def test_version_2_carries_on_version_1s_database_and_gives_every_kind_of_hint(
    twiceshy, project, drive
):
    (project / "a.txt").write_text("one\n")
    (project / "CLAUDE.md").write_text("The shop's own words.\n")
    twiceshy.install("opencode")
    drive("opencode", project, ["echo first"], prompt="Begin.")
    id = twiceshy.remember("The warehouse ledger is rebuilt from invoices.", project)
    twiceshy("config", "set", "recall.brief_tokens", "0")
    steps = [
        {"tool": "skill", "input": {"id": "twiceshy"}},
        {"tool": "subagent", "input": {"description": "Look", "prompt": TASK, "agent": "general"}},
        "ls nothing",
        {"say": "Looked."},
        {"write": {"path": "b.txt", "text": "hello\n"}},
    ]
    read = drive("opencode2", project, steps, prompt="Rebuild the warehouse ledger.").read
    twiceshy.wait_for_hosts()

    assert [read[n].count(id) for n in (1, 3, 6)] == [1, 0, 1]
    assert "The shop's own words." not in read[1]
    assert instructions.loaded(HOST.loading(), str(project), instructions.Disk()) == []
    assert sorted(one.text for one in events(Prompt)) == ["Begin.", "Rebuild the warehouse ledger."]
    calls = {(one.command, one.exit_code, bool(one.origin.agent)) for one in events(ShellCall)}
    assert calls == {("echo first", 0, False), ("ls nothing", 2, True)}
    assert [len(events(kind)) for kind in (SkillLoad, FileEdit)] == [1, 1]
