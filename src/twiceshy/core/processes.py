"""Ending a process that we started, with everything that it started."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

GRACE_SECONDS = 2


def end_tree(process: "subprocess.Popen[bytes]") -> None:
    """End a process and all its descendants. The process must lead its own session.

    Killing its process group is not enough, since agents start each command in a new session.
    """
    if process.poll() is not None:
        return
    if sys.platform == "win32":
        with contextlib.suppress(OSError):
            subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True)
        process.kill()
    else:
        asked = _family({process.pid})
        _signal(asked, signal.SIGTERM)  # so that git and its like can remove their locks
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(GRACE_SECONDS)
        frozen: set[int] = set()
        while more := _family(asked | frozen) - frozen:  # a stopped process starts no others
            frozen |= more
            if not _signal(more, signal.SIGSTOP):
                break
        _signal(frozen | {-process.pid}, signal.SIGKILL)
        deadline = time.monotonic() + GRACE_SECONDS
        while not frozen.isdisjoint(_parents()) and time.monotonic() < deadline:
            time.sleep(0.02)
    process.wait()


def _signal(ids: set[int], number: int) -> int:
    """Send a signal to each process, and return how many it reached."""
    reached = 0
    for id in sorted(ids):
        with contextlib.suppress(OSError):
            os.kill(id, number)
            reached += 1
    return reached


def _family(roots: set[int]) -> set[int]:
    children = defaultdict(list)
    for id, parent in _parents().items():
        children[parent].append(id)
    family, waiting = set(roots), list(roots)
    while waiting:
        found = children.pop(waiting.pop(), [])
        family.update(found)
        waiting += found
    return family


def _parents() -> dict[int, int]:
    """Return a map from the id of each process that has not ended to its parent's id."""
    rows = []
    if sys.platform == "linux":
        # The /proc of another namespace has other processes under the same numbers.
        is_ours = Path("/proc/self").resolve().name == str(os.getpid())
        for id in filter(str.isdecimal, os.listdir("/proc")) if is_ours else ():
            with contextlib.suppress(OSError):
                after_name = Path(f"/proc/{id}/stat").read_bytes().rpartition(b")")[2]
                rows.append([id, *after_name.decode().split()[:2]])
    else:
        with contextlib.suppress(OSError, subprocess.SubprocessError):
            command = ["ps", "-A", "-o", "pid=", "-o", "state=", "-o", "ppid="]
            table = subprocess.check_output(command, text=True, timeout=5)
            rows = [line.split() for line in table.splitlines()]
    return {int(row[0]): int(row[2]) for row in rows if len(row) == 3 and row[1][0] != "Z"}
