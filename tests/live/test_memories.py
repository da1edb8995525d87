"""A memory that the real Claude Code writes."""

import json

import pytest

from tests.support.product import twiceshy

__all__ = ["twiceshy"]

FACT = "Invoices are numbered per customer."


@pytest.mark.parametrize("is_moved", [False, True])
def test_it_reaches_codex_after_a_yes_and_is_not_repeated_to_claude_code(
    twiceshy, drive, home, project, is_moved
):
    twiceshy.install()
    (project / "docs").mkdir()
    if is_moved:
        (project / ".claude").mkdir()
        moved = json.dumps({"autoMemoryDirectory": "~/brain"})
        (project / ".claude/settings.local.json").write_text(moved)
    drive("claude-code", project, [])
    (folder,) = [*home.glob("brain"), *home.glob(".claude/projects/*/memory")]
    text = f"---\nname: billing\ndescription: on billing\nmetadata:\n  type: project\n---\n{FACT}\n"
    writing = {"tool": "Write", "input": {"file_path": str(folder / "billing.md"), "content": text}}
    drive("claude-code", project / "docs", [writing])
    twiceshy.wait_for_hosts()
    (item,) = twiceshy.json("review")  # a headless run's prompt supports nothing
    twiceshy("review", "accept", item["id"], "--yes")
    told = [FACT in drive(host, project, []).read[1] for host in ("codex", "claude-code")]
    assert told == [True, False]
    twiceshy.wait_for_hosts()
