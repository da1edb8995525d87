"""The repository as a plugin marketplace, in the real Claude Code."""

import json
import re
import shutil
import sys

from tests.support import rig
from tests.support.product import twiceshy
from tests.support.rig.hosts import claude_code

__all__ = ["twiceshy"]

RULE = "Prices are whole cents."
REMINDER = "twiceshy is not set up yet"


def test_the_plugin_sets_up_only_when_asked_and_doubles_no_hook(twiceshy, home, project, drive):
    def claude(*arguments):
        argv = [claude_code.PROGRAM, *arguments]
        done = rig.ask(
            "through-claude", home=home, project=project, argv=argv, answer={"say": "Hi"}
        )
        assert done["status"] == 0, done
        return done["stdout"]

    def is_reminded():
        return REMINDER in claude("-p", "Hello.", "--output-format", "stream-json", "--verbose")

    def turn(steps, **keys):
        read = drive("claude-code", project, steps, **keys).read
        twiceshy.wait_for_hosts()
        return read

    clone = home / "my clone"
    for name in (".claude-plugin", "plugin", "scripts"):
        shutil.copytree(rig.ROOT / name, clone / name)
    shutil.copy(rig.ROOT / "install.sh", clone)
    # There is no network here, so an installer that does nothing finds the program in place.
    (programs := home / ".local/lib/twiceshy/bin").mkdir(parents=True)
    (programs / "twiceshy").symlink_to(shutil.which("twiceshy"))
    (programs / "python").symlink_to(sys.executable)
    (programs / "uv").symlink_to(shutil.which("true"))
    path = f"{programs}:{rig.PROGRAMS}:/usr/bin:/bin"

    claude("plugin", "validate", clone)
    claude("plugin", "marketplace", "add", clone)
    claude("plugin", "install", "twiceshy@twiceshy")
    assert is_reminded()
    asked = turn([], prompt="/twiceshy:setup")[1]
    assert ("until they say yes" in asked, REMINDER in asked) == (True, False)
    assert not twiceshy.data.exists()

    command = json.loads('"' + re.search(r'sh \\"[^\\]+/install\.sh\\" [a-z -]+', asked)[0] + '"')
    assert "add hooks to" in turn([f"PATH='{path}' {command}"], prompt="Yes.")[2]
    twiceshy.install("claude-code")
    twiceshy.remember(RULE, project)
    assert turn([])[1].count(RULE) == 1
    assert not is_reminded()
    settings = json.loads((home / ".claude/settings.json").read_text())
    assert {len(groups) for groups in settings["hooks"].values()} == {1}
