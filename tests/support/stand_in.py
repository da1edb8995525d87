"""A shell script in the place of a host's program, for what no real host does on request."""

import contextlib
import os
from pathlib import Path


def install(folder, monkeypatch, script, name="claude"):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")


def is_alive(id):
    try:
        return Path(f"/proc/{id}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def working_in(folder):
    """The processes whose working directory this is."""
    links = (f"/proc/{id}/cwd" for id in os.listdir("/proc") if id.isdecimal())
    found = []
    for link in links:
        with contextlib.suppress(OSError):
            found += [link] if os.readlink(link) == str(folder) else []
    return found
