"""Observing a long history on several cores.

A worker holds nothing but its pipes, and ends when they close, so a killed pass leaves none behind.
`multiprocessing` would hand it the pass's lock, or run a calling script's own code a second time.
"""

import contextlib
import gc
import os
import pickle
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import msgspec

from twiceshy.core.events import Event
from twiceshy.learning.observation import Observation
from twiceshy.learning.observer import Conversations, Observer

MOST_WORKERS = 4  # beyond this, they would wait for the process that reads and stores
ALLOCATIONS = 100_000  # between garbage collections; learning makes next to no cycles
BYTES_PER_WORKER = 24 << 20  # less than this is observed sooner than a worker starts


class Task(NamedTuple):
    events: list[tuple[Event, str]]  # each with its project
    conversations: bytes | None  # None to carry on from the task before


class Done(NamedTuple):
    observations: list[Observation | None]
    conversations: bytes
    redactions: Counter[str]


def observe(observer: Observer, tasks: list[Task]) -> list[Done]:
    done = []
    conversations: Conversations = {}
    for events, stored in tasks:
        if stored is not None:
            try:
                conversations = msgspec.msgpack.decode(stored, type=Conversations)
            except msgspec.DecodeError:  # none, or another release's: one fix may go unnoticed
                conversations = {}
        seen = [observer.observe(event, project, conversations) for event, project in events]
        done.append(Done(seen, msgspec.msgpack.encode(conversations), observer.take_redactions()))
    return done


def worth_starting(unread_bytes: int) -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    number = min(cores, MOST_WORKERS, unread_bytes // BYTES_PER_WORKER)
    return number if number > 1 else 0


class Worker:
    """Takes one list of tasks at a time. Without a process, or once that fails, it works here."""

    def __init__(self, make_observer: Callable[[], Observer], *, apart: bool) -> None:
        self._observer = make_observer()
        self._tasks: list[Task] = []
        self._process: subprocess.Popen[bytes] | None = None
        if apart:
            with contextlib.suppress(OSError):
                self._process = subprocess.Popen(
                    [sys.executable, "-I", "-c", f"import {__name__}; {__name__}.serve()"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                )
            self._send(make_observer)

    def begin(self, tasks: list[Task]) -> None:
        self._tasks = tasks
        if self._process:
            try:
                self._send(msgspec.msgpack.encode(tasks))  # several times quicker than pickling
            except UnicodeEncodeError:
                self._send(tasks)

    def finish(self) -> list[Done]:
        if self._process and self._process.stdout:
            try:
                return list(pickle.load(self._process.stdout))
            except (OSError, EOFError, pickle.UnpicklingError):
                self.close()
        return observe(self._observer, self._tasks)

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            with contextlib.suppress(OSError), process:
                pass

    def _send(self, message: object) -> None:
        if self._process and self._process.stdin:
            try:
                self._process.stdin.write(pickle.dumps(message))
                self._process.stdin.flush()
            except OSError:
                self.close()


def serve() -> None:
    observer = pickle.load(sys.stdin.buffer)()
    gc.set_threshold(ALLOCATIONS)
    with contextlib.suppress(EOFError):
        while True:
            tasks = pickle.load(sys.stdin.buffer)
            if isinstance(tasks, bytes):
                tasks = msgspec.msgpack.decode(tasks, type=list[Task])
            sys.stdout.buffer.write(pickle.dumps(observe(observer, tasks)))
            sys.stdout.buffer.flush()
