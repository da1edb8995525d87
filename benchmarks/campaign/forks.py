"""Running a command in a fork, which has no start-up to speak of, and killing it at its work."""

import contextlib
import ctypes
import mmap
import os
import select
import signal
import sqlite3
import struct
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

PATIENCE_SECONDS = 90
_MOST_STEPS = 50_000
_CHANGES = ("os.rename", "os.remove", "os.rmdir", "os.link", "subprocess.Popen")
_WRITES = ("INSERT", "UPDATE", "DELETE", "REPLAC")
_ALWAYS = ("COMMIT", "CREATE", "DROP", "ALTER")
_PR_SET_CHILD_SUBREAPER = 36


class Aim(NamedTuple):
    """A step is the start of a change: to a file, to the store, or by another program."""

    step: int
    calls: int = 0  # die this many function calls later
    seconds: float = 0  # or this much later, which can be inside SQLite or while git runs


class Ended(NamedTuple):
    status: int
    output: str
    steps: list[float]  # when each began

    @property
    def was_killed(self) -> bool:
        return self.status == -signal.SIGKILL


class BlockedError(Exception):
    pass


def run(work: Callable[[], object], aim: Aim | None = None) -> Ended:
    with mmap.mmap(-1, 8 * _MOST_STEPS) as shared, memoryview(shared).cast("d") as times:
        reading, writing = os.pipe()
        sys.stdout.flush()
        if not (child := os.fork()):
            _be_child(work, writing, _Steps(times, aim))
        os.close(writing)
        output = b""
        with open(reading, "rb", buffering=0) as pipe:
            while is_ready := select.select([pipe], [], [], PATIENCE_SECONDS)[0]:
                if not (more := pipe.read(1 << 16)):
                    break
                output += more
        if not is_ready:
            os.kill(child, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if not is_ready:
            raise BlockedError("a command never ended")
        return Ended(status, output.decode(errors="replace"), list(times[1 : int(times[0]) + 1]))


def adopt_orphans() -> None:
    """Detached passes and a killed command's git become children, which can be waited for."""
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def kill_orphans() -> None:
    for file in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if int(file.read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                os.kill(int(file.parent.name), signal.SIGKILL)


def wait_for_orphans() -> None:
    deadline = time.monotonic() + 2 * PATIENCE_SECONDS
    with contextlib.suppress(ChildProcessError):
        while time.monotonic() < deadline:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                time.sleep(0.005)
        kill_orphans()
        raise BlockedError("a pass never ended")


def _be_child(work: Callable[[], object], output: int, steps: "_Steps") -> None:
    status = 0
    try:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(output, 1)
        os.dup2(output, 2)
        # The inherited streams remember whether the campaign's own output can seek.
        sys.stdout, sys.stderr = (os.fdopen(n, "w", closefd=False) for n in (1, 2))
        steps.watch()
        work()
    except SystemExit as ended:
        status = ended.code or 0
    except BaseException:
        traceback.print_exc()
        status = 70
    finally:
        with contextlib.suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(status)


class _Steps:
    def __init__(self, times: memoryview, aim: Aim | None) -> None:
        self._times, self._aim, self._calls_left = times, aim, aim.calls if aim else 0

    def watch(self) -> None:
        def connect(*arguments, **keys):
            db = real(*arguments, **keys)
            db.set_trace_callback(lambda sql: self._on_statement(db, sql))
            return db

        real, sqlite3.connect = sqlite3.connect, connect
        sys.addaudithook(self._on_event)

    def _on_statement(self, db: sqlite3.Connection, sql: str) -> None:
        verb = sql.lstrip()[:6]
        if verb.startswith(_ALWAYS) or (verb in _WRITES and not db.in_transaction):
            self._step(is_in_script=verb.startswith(_ALWAYS[1:]))

    def _on_event(self, event: str, given: tuple) -> None:
        if event == "open":
            is_change = isinstance(given[2], int) and given[2] & (os.O_WRONLY | os.O_RDWR)
        else:
            is_change = event in _CHANGES
        is_idle = event == "os.remove" and given[1] == -1 and not os.path.lexists(given[0])
        if is_change and not is_idle and not _is_bookkeeping(given[0]):
            self._step()

    def _step(self, *, is_in_script: bool = False) -> None:
        number = min(int(self._times[0]) + 1, _MOST_STEPS - 1)
        self._times[0], self._times[number] = number, time.monotonic()
        if not self._aim or number != self._aim.step:
            return
        if self._aim.seconds:
            _kill_in(self._aim.seconds)
        elif self._calls_left and not is_in_script:  # which calls nothing until it ends
            sys.setprofile(self._on_call)
        else:
            os.kill(os.getpid(), signal.SIGKILL)

    def _on_call(self, frame, event: str, _) -> None:
        if event == "c_call" and frame.f_code.co_filename != __file__:
            self._calls_left -= 1
            if not self._calls_left:
                os.kill(os.getpid(), signal.SIGKILL)


def _is_bookkeeping(path: object) -> bool:
    return isinstance(path, int) or str(path).endswith(".lock") or "__pycache__" in str(path)


def _kill_in(seconds: float) -> None:
    """The kernel's timer is on time however busy the machine is, as a watching process is not."""
    library, timer = ctypes.CDLL("librt.so.1"), ctypes.c_void_p()
    event = struct.pack("Pii", 0, signal.SIGKILL, 0).ljust(64, b"\0")
    library.timer_create(time.CLOCK_MONOTONIC, event, ctypes.byref(timer))
    delay = divmod(max(int(seconds * 1e9), 1), 10**9)
    library.timer_settime(timer, 0, struct.pack("4l", 0, 0, *delay), None)
