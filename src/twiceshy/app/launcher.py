"""The scripts that hosts run. Settings name only these, and so never change on an upgrade."""

import shlex
import sys
from pathlib import Path

import twiceshy
from twiceshy.app.home import Home
from twiceshy.hosts.pieces import HOOK_LAUNCHER, SERVER_LAUNCHER

_RUN = "from twiceshy.hook.main import main; main()"
_RUN_BARE = f"import sys; sys.path.insert(0, sys.argv[1]); {_RUN}"
_SCRIPT = """\
#!/bin/sh
# Written by `twiceshy init`. Agents' hooks run it with the host and the event as arguments.
python={python}
packages={packages}
data={data}
[ -x "$python" ] || exit 0
# -S skips the search for packages, which would cost more than the hook's own work.
[ -d "$packages/twiceshy" ] && exec "$python" -I -S -c '{run_bare}' "$packages" "$data" "$@"
# An upgrade of Python has moved them.
exec "$python" -I -c '{run}' "$data" "$@" 2>/dev/null
"""
_SERVER_SCRIPT = """\
#!/bin/sh
# Written by `twiceshy init`. Agents start the MCP server with it, naming their host.
python={python}
# The same data folder as the hooks use, even where a host passes on no variables.
export TWICESHY_HOME={data}
# -I keeps the project, which is the working directory, out of the search for modules.
exec "$python" -I -m twiceshy mcp --host "$1"
"""


def path(home: Home) -> Path:
    return home.folder / HOOK_LAUNCHER


def server_path(home: Home) -> Path:
    return home.folder / SERVER_LAUNCHER


def write(home: Home) -> None:
    for file, template in ((path(home), _SCRIPT), (server_path(home), _SERVER_SCRIPT)):
        script = template.format(
            python=shlex.quote(sys.executable),
            packages=shlex.quote(str(Path(twiceshy.__file__).parent.parent)),
            data=shlex.quote(str(home.folder)),
            run_bare=_RUN_BARE,
            run=_RUN,
        ).encode(errors="surrogateescape")
        if not works(file) or file.read_bytes() != script:
            home.write(file, script, mode=0o700)


def works(file: Path) -> bool:
    """Is it there, and the interpreter that it names?"""
    try:
        lines = file.read_text("utf-8", "surrogateescape").splitlines()
        python = next(line.removeprefix("python=") for line in lines if line.startswith("python="))
        return Path(shlex.split(python)[0]).exists() and bool(file.stat().st_mode & 0o100)
    except (OSError, StopIteration, ValueError, IndexError):
        return False
