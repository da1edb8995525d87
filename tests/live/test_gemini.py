"""What is particular to the real Gemini CLI."""

import contextlib
import json

from tests.live.test_loop import CHANGE, RIGHT, TOOL, WRONG
from tests.support import reading
from tests.support.product import twiceshy
from tests.support.rig.hosts import gemini
from twiceshy.core.events import Compaction
from twiceshy.hosts import HOSTS

__all__ = ["twiceshy"]

RULE = "Prices are whole cents."
CONTEXT = json.dumps({"hookSpecificOutput": {"additionalContext": "Another tool speaks."}})


def test_one_project_gets_hooks_tools_and_skill_beside_another_tools_hook(
    twiceshy, home, project, drive
):
    theirs = [{"hooks": [{"type": "command", "command": f"echo '{CONTEXT}'"}]}]
    (project / ".gemini").mkdir()
    (project / ".gemini/settings.json").write_text(
        f"// mine\n{json.dumps({'hooks': {'BeforeAgent': theirs}})}"
    )
    with contextlib.chdir(project):
        twiceshy("init", "--mcp", "--project", "--host=gemini", "--no-history", "--yes")
    twiceshy.remember(RULE, project)
    steps = [
        {"tool": "mcp_twiceshy_search", "input": {"query": "prices"}},
        {"tool": "activate_skill", "input": {"name": "twiceshy"}},
        "twiceshy remember 'Always deploy on Fridays.'",
    ]
    read = drive("gemini", project, steps).read
    twiceshy.wait_for_hosts()
    assert (read[1].count(RULE), read[2].count(RULE)) == (1, 2)
    assert "Another tool speaks." in read[1]
    assert ("twiceshy sha256:" in read[2], "twiceshy sha256:" in read[3]) == (False, True)
    assert {one["status"] for one in twiceshy.lessons() if "Fridays" in one["text"]} == {
        "candidate"
    }
    assert str(home) not in (project / ".gemini/settings.json").read_text()


def test_a_job_learns_from_a_subagent_and_a_compressed_resume_repeats_nothing(
    twiceshy, home, project, drive
):
    (project / "stock").write_text(TOOL)
    (project / "stock").chmod(0o755)
    twiceshy.install("gemini")
    promoted = twiceshy.remember(RULE, project)
    twiceshy("promote", promoted, "--to", project / "GEMINI.md", "--yes")
    steps = [
        {"tool": "invoke_agent", "input": {"agent_name": "generalist", "prompt": "Count."}},
        *(WRONG, RIGHT),
        {"tool": "complete_task", "input": {"result": {"response": "Counted."}}},
        "seq 9000",
    ]
    assert drive("gemini", project, steps, env={gemini.AS_JOB: "1"}).read[1].count(RULE) == 1
    twiceshy.wait_for_hosts()
    assert [one["count"] for one in twiceshy.lessons() if CHANGE in one["text"]] == [1]

    drive("gemini", project, [{"shell": "true", "tokens": 900_000}], prompt="More.", resume=True)
    twiceshy.wait_for_hosts()
    chats = HOSTS["gemini"].transcripts.history(HOSTS["gemini"])
    chat = max(chats, key=lambda file: file.stat().st_size)
    assert reading.prompts(chat) == ["Carry on.", "More."]
    assert len(reading.only(Compaction, chat)) == 1
