"""OpenCode 2, which twiceshy sets up as `opencode`."""

import contextlib

from tests.support.rig import PROGRAMS
from tests.support.rig.hosts import opencode

PROGRAM = PROGRAMS.parent / ".opencode2/node_modules/.bin/opencode"


@contextlib.contextmanager
def launch(turn):
    with opencode.launch(turn) as first:
        # Otherwise it leaves a service running.
        yield first._replace(argv=[PROGRAM, *first.argv[1:], "--standalone"])


def call(step, project):
    if "shell" in step:
        return "shell", {"command": step["shell"]}
    name, given = opencode.call(step, project)
    return name, {"path" if key == "filePath" else key: value for key, value in given.items()}
