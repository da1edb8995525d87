"""The script that hosts run. Their settings name only it, so they never change on an upgrade."""

import shlex
import sys
from pathlib import Path

import twiceshy
from twiceshy.app.home import Home
from twiceshy.hosts.hooks import LAUNCHER_NAME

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


def path(home: Home) -> Path:
    return home.folder / LAUNCHER_NAME


def write(home: Home) -> None:
    script = _SCRIPT.format(
        python=shlex.quote(sys.executable),
        packages=shlex.quote(str(Path(twiceshy.__file__).parent.parent)),
        data=shlex.quote(str(home.folder)),
        run_bare=_RUN_BARE,
        run=_RUN,
    ).encode(errors="surrogateescape")
    if not works(home) or path(home).read_bytes() != script:
        home.write(path(home), script, mode=0o700)


def works(home: Home) -> bool:
    """Is it there, and the interpreter that it names?"""
    try:
        lines = path(home).read_text("utf-8", "surrogateescape").splitlines()
        python = next(line.removeprefix("python=") for line in lines if line.startswith("python="))
        return Path(shlex.split(python)[0]).exists() and bool(path(home).stat().st_mode & 0o100)
    except (OSError, StopIteration, ValueError, IndexError):
        return False
