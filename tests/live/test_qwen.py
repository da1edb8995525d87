"""What is Qwen Code's own: a project's set-up, its instruction files, tools and subagents."""

import re

from tests.live.test_loop import RULE, TASK
from tests.support.product import twiceshy
from tests.support.promoting import lay_out
from twiceshy.core.events import FileEdit, Prompt, ShellCall, SkillLoad
from twiceshy.hook import instructions
from twiceshy.hosts import HOSTS
from twiceshy.hosts.transcripts import Place

__all__ = ["twiceshy"]

HOST = HOSTS["qwen"]
FILES = (".qwen/QWEN.md", "shop/QWEN.md", "shop/AGENTS.md", "shop/CLAUDE.md")


def test_a_project_is_set_up_and_all_that_it_does_is_read(
    twiceshy, home, project, drive, monkeypatch
):
    monkeypatch.chdir(project)
    lay_out(home, {name: f"LOADED={name}=" for name in FILES})
    twiceshy("init", "--project", "--host=qwen", "--no-history", "--yes")
    twiceshy.remember(RULE, project)
    task = {"description": "Look", "prompt": TASK, "subagent_type": "general-purpose"}
    steps = [
        {"tool": "skill", "input": {"skill": "twiceshy"}},
        {"tool": "agent", "input": task | {"run_in_background": False}},
        "env > variables; exit 3",
        {"say": "Looked."},
        {"write": {"path": "a.txt", "text": "hello\n"}},
    ]
    read = drive("qwen", project, steps, prompt="Count the stock.").read
    twiceshy.wait_for_hosts()

    assert read[1].count(RULE) == 1
    ours = instructions.loaded(HOST.loading(), str(project), instructions.Disk())
    assert {text for _, text, _ in ours} == set(re.findall("LOADED=.*?=", read[1]))
    assert f"\n{HOST.agent_variables[0]}=" in f"\n{(project / 'variables').read_text()}"
    paths = HOST.transcripts.history(HOST)
    batches = [batch for path in paths for batch in HOST.transcripts.batches(path, Place())]
    events = {type(event): event for batch in batches for event in batch.events}
    assert sum(batch.broken + batch.unknown for batch in batches) == 0
    assert {SkillLoad, FileEdit} < set(events)
    assert (events[Prompt].text, events[Prompt].headless) == ("Count the stock.", True)
    assert (events[ShellCall].exit_code, bool(events[ShellCall].origin.agent)) == (3, True)
    (row,) = (one for one in twiceshy.json("status")["hosts"] if one["name"] == "qwen")
    assert row["transcripts"] == len(paths) == 2
