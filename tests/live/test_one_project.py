"""`init --project` in the real Claude Code and Codex."""

import contextlib

from tests.live.test_loop import CHANGE, RIGHT, TOOL, WRONG
from tests.support.product import blog, git, host, twiceshy

__all__ = ["blog", "host", "twiceshy"]


def test_it_works_in_that_clone_alone_and_blocks_no_teammate(
    twiceshy, home, project, blog, drive, host
):
    (project / "stock").write_text(TOOL)
    (project / "stock").chmod(0o755)
    with contextlib.chdir(project):
        twiceshy("init", "--project", f"--host={host}", "--no-history", "--yes")
    twiceshy.remember("Prices are whole cents.", project, "--scope", "global")

    assert "whole cents" in drive(host, project, [WRONG, RIGHT]).read[1]
    twiceshy.wait_for_hosts()
    assert any(CHANGE in one["text"] for one in twiceshy.lessons())
    assert "whole cents" not in drive(host, blog, []).read[1]

    git(project, "add", "--force", ".")
    git(project, "commit", "-m", "Share the set-up")
    git(home, "clone", project, theirs := home / "theirs")
    assert "whole cents" not in drive(host, theirs, ["touch free"]).read[2]
    assert (theirs / "free").exists()
