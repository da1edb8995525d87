"""Crossing and background jobs, in the real hosts."""

import json

import pytest

from tests.live.test_hook_settings import trust_everything
from tests.support import rig, stand_in
from tests.support.mistakes import WRONG_FLAG
from tests.support.product import blog, host, twiceshy

__all__ = ["blog", "host", "twiceshy"]

HELM = f"""#!/bin/sh
[ "$2" != --everywhere ] || {{ echo "{WRONG_FLAG.error}" >&2; exit 1; }}
"""


@pytest.fixture
def ask(twiceshy, real_hosts, codex_hooks, home, project):
    twiceshy.install()
    trust_everything(codex_hooks())
    yield lambda job, **given: rig.ask(job, home=home, project=project, **given)
    twiceshy.wait_for_hosts()


def test_a_lesson_crosses_to_a_session_that_is_open_in_the_other_host(ask, host, blog, project):
    (blog / "helm").write_text(HELM)
    (blog / "helm").chmod(0o755)
    name, title = ("claude-code", "Claude Code") if host == "codex" else ("codex", "Codex")
    steps = [{"shell": WRONG_FLAG.wrong}, {"shell": WRONG_FLAG.right}, {"say": "Done."}]
    other = {"host": name, "project": blog, "steps": steps}
    done = ask("beside", host=host, other=other, tools=blog)
    assert [done["read"][n].count(f"learned in {title} session") for n in "123"] == [0, 1, 1]
    assert WRONG_FLAG.change in done["read"]["2"]
    assert (host, str(project)) in [(one["host"], one["folder"]) for one in done["listed"]]


def test_a_job_gets_its_task_and_the_brief_but_no_permission(twiceshy, ask, host, project):
    rule = twiceshy.remember("Prices are whole cents.", project)
    steps = [{"shell": "touch made"}, {"say": "十二箱。"}]
    done = ask("spawn", host=host, steps=steps, arguments=["清点库存。"], sandbox="read-only")
    assert "清点库存。" in done["read"]["1"]
    assert rule in done["read"]["1"]
    assert not (project / "made").exists()
    assert done["job"]["state"] == "done"
    assert "十二箱。" in twiceshy("sessions", "log", done["job"]["id"]).out


def test_stopping_a_job_ends_what_its_agent_left_running(ask, host, project, home):
    settings = json.loads((home / ".claude/settings.json").read_text())
    settings["permissions"] = {"allow": ["Bash"]}
    (home / ".claude/settings.json").write_text(json.dumps(settings))
    (project / "serve").write_text("(setsid sleep 300 &)\ntouch serving\nsleep 300\n")
    steps = [{"shell": "sh serve"}, {"shell": "sleep 20"}]
    done = ask("spawn", host=host, steps=steps, arguments=["Serve."], stop_at=project / "serving")
    assert done["job"]["state"] == "stopped"
    assert stand_in.working_in(project) == []
