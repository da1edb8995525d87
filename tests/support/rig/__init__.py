"""Real agent programs against a scripted model, in a network namespace with only loopback."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.support.rig import hosts

ROOT = Path(__file__).resolve().parents[3]
PROGRAMS = ROOT / "tests/live/node_modules/.bin"
# Looked up on import, because each test runs with a cleared environment.
NODE = shutil.which("node", path=PROGRAMS.parent / ".node/bin") or shutil.which("node")
UNSHARE = shutil.which("unshare")


@dataclass(frozen=True)
class Run:
    read: dict[int, str]  # the request, as JSON, that the model answered with each step, from 1
    stdout: str
    stderr: str


def what_is_missing() -> str | None:
    if not NODE or not all(hosts.module(name).PROGRAM.exists() for name in hosts.NAMES):
        return "the real hosts are not all in tests/live; scripts/install-hosts puts them there"
    return why_no_namespace()


def why_no_namespace() -> str | None:
    if not UNSHARE or subprocess.run(in_namespace("true"), capture_output=True).returncode:
        return "`unshare` cannot make a network namespace here, and real hosts run only in one"
    return None


def ask(job: str, **given: object):
    """Do one of `isolated.JOBS` in a new namespace."""
    folders = [PROGRAMS, Path(sys.executable).parent, Path(NODE).parent, os.defpath]
    done = subprocess.run(
        in_namespace(sys.executable, "-m", "tests.support.rig.isolated", job),
        input=json.dumps(given, default=str),
        cwd=ROOT,
        env={"PATH": os.pathsep.join(map(str, folders)), "LANG": "C.UTF-8"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def in_namespace(*argv: str) -> list[str]:
    return [UNSHARE, "-n" if os.geteuid() == 0 else "-rn", *argv]
