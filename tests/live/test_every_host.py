"""What must hold in each real host, proved from what the scripted model was sent."""

import shutil

import pytest

from tests.live.test_loop import CHANGE, RIGHT, TOOL, WRONG
from tests.support.product import twiceshy
from tests.support.rig.hosts import NAMES, set_up_as

__all__ = ["twiceshy"]

CORRECTION = "不对，以后所有金额都用整数分来存，不要用浮点数。"
CLUE = "整数分"


@pytest.mark.parametrize("host", NAMES)
def test_lessons_pass_between_hosts_and_no_host_is_blocked(twiceshy, project, drive, host):
    def turn(name, steps, **keys):
        try:
            return drive(name, project, steps, **keys)
        finally:
            twiceshy.wait_for_hosts()

    other = "codex" if host == "claude-code" else "claude-code"
    (project / "stock").write_text(TOOL)
    (project / "stock").chmod(0o755)
    twiceshy.install(set_up_as(host), other)

    turn(host, [WRONG, RIGHT], prompt=CORRECTION)
    learned = {one["kind"]: one for one in twiceshy.lessons()}
    mistake, rule = learned["command_failure"], learned["preference"]
    assert {one["host"] for one in mistake["evidence"] + rule["evidence"]} == {set_up_as(host)}
    if rule["status"] == "candidate":  # a script may have given a headless prompt
        twiceshy("review", "accept", rule["id"], "--yes")

    hint = f"[twiceshy {mistake['id']}]"
    for name in (other, host):
        read = turn(name, ["./stock --list"]).read
        assert (read[1].count(CHANGE), read[1].count(CLUE)) == (1, 1), name
        assert (read[1].count(hint), read[2].count(hint)) == (0, 1), name

    twiceshy("guard", mistake["id"], "--yes")
    read = turn(host, [f"touch stopped && {WRONG}", f"touch passed && {RIGHT}"]).read
    assert not (project / "stopped").exists()
    assert (project / "passed").exists()
    assert read[2].count(mistake["id"]) > read[1].count(mistake["id"])

    shutil.rmtree(twiceshy.data)
    read = turn(host, [f"touch free && {WRONG}"]).read
    assert (project / "free").exists()
    assert "twiceshy-hook" not in read[2]
