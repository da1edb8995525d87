"""A slice of the fault campaign. Its controls show that the checks can fail."""

import os
import re
import subprocess
import sys

import pytest

from tests.support import rig

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="the campaign needs Linux"),
]


def campaign(*options):
    command = [sys.executable, rig.ROOT / "benchmarks/faults.py", *options]
    env = os.environ | {"PATH": os.defpath}
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    rows = re.findall(r"^(\S.*?) +([\d,]+) +([\d,]+) +0$", done.stdout, re.MULTILINE)
    return {name: int(landed.replace(",", "")) for name, _, landed in rows}


def test_nothing_is_lost_doubled_or_half_written_and_no_host_is_blocked():
    landed = campaign("--size", "0.025")
    assert sum(count for name, count in landed.items() if name.startswith("kill")) >= 5
    assert landed["control"] == 5
    assert all(count for name, count in landed.items() if not name.startswith("kill")), landed


def test_without_mounts_a_limit_on_file_size_stands_in_for_a_full_disk():
    assert campaign("--no-mounts", "--size", "0.1", "--only", "full disk: undo")["full disk"]
