"""What only the real OpenClaw can show: its gateway, its workspace, and a job."""

import json
import shutil

from tests.live.test_loop import CHANGE, RIGHT, TOOL, WRONG
from tests.support.product import twiceshy
from tests.support.promoting import RULE, lay_out

__all__ = ["twiceshy"]

MANNER = "Never apologise."


def test_the_gateway_loads_our_tools_our_skill_and_a_promoted_line(twiceshy, home, project, drive):
    workspace = home / ".openclaw/workspace"
    lay_out(workspace, {"SOUL.md": "# Soul\n", "TOOLS.md": "Retired notes\n"})
    lay_out(project, {"stock": TOOL, "AGENTS.md": "Project notes\n"})
    (project / "stock").chmod(0o755)
    agents = json.dumps({"defaults": {"cwd": str(project)}})
    settings = f"// Mine\n{{agents: {agents}, plugins: {{allow: ['memory-core']}}}}"
    lay_out(home, {".openclaw/openclaw.json": settings})
    twiceshy.install("openclaw", mcp=True)
    twiceshy.remember(RULE, project)
    twiceshy("promote", twiceshy.remember(MANNER, project, "--scope", "global"), "--yes")
    assert MANNER in (workspace / "SOUL.md").read_text()

    search = {"tool": "tool_search", "input": {"query": "twiceshy"}}
    read = drive("openclaw", project, [WRONG, RIGHT, search], env={"RIG_MODE": "gateway"}).read
    twiceshy.wait_for_hosts()
    assert (read[1].count(MANNER), read[1].count(RULE)) == (1, 1)
    assert "Retired notes" not in read[1]
    assert "Project notes" not in read[1]
    assert "twiceshy/SKILL.md" in read[1]
    assert "twiceshy__remember" in read[4]
    assert any(CHANGE in one["text"] for one in twiceshy.lessons())


def test_a_job_runs_and_a_deleted_plugin_blocks_nothing(twiceshy, home, project, drive):
    twiceshy.install("openclaw")
    twiceshy.remember(RULE, project)
    run = drive("openclaw", project, ["touch done"], prompt="--整理", env={"RIG_MODE": "job"})
    twiceshy.wait_for_hosts()
    assert (project / "done").exists()
    assert "--整理" in run.read[1]
    assert RULE not in run.read[1], "`agent exec` now runs plugins' hooks, so mend the manual"

    shutil.rmtree(home / ".openclaw/extensions")
    drive("openclaw", project, ["touch free"])
    assert (project / "free").exists()
