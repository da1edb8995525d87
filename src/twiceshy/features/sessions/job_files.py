"""What is kept of a background job: one folder, with its record and its log."""

import contextlib
import shutil
import time
from enum import StrEnum
from pathlib import Path

import msgspec
from filelock import BaseFileLock, Timeout

from twiceshy.engine.home import Home
from twiceshy.safety.redact import Redactor
from twiceshy.store import drives

DAYS = 30
LOG_BYTES = 4 << 20  # of a longer log, the end is kept
RECORD, LOG, STOP = "job.json", "log", "stop"


class State(StrEnum):
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    TIMED_OUT = "timed_out"
    STOPPED = "stopped"
    LOST = "lost"  # its supervisor was killed, as by a restart


class Job(msgspec.Struct, kw_only=True):
    id: str
    host: str
    folder: str
    task: str  # redacted
    minutes: float
    started: float
    state: State = State.RUNNING
    ended: float | None = None
    exit_status: int | None = None


def folder(home: Home, id: str = "") -> Path:
    return home.folder / "jobs" / id


def lock(home: Home, id: str) -> BaseFileLock:
    """Return the lock that a job's supervisor holds while it runs.

    Unlike a process id, a lock cannot belong to another process after a restart.
    """
    return drives.lock(folder(home, id) / "lock", reentrant=False)


def save(home: Home, job: Job) -> None:
    home.write(folder(home, job.id) / RECORD, msgspec.json.encode(job))


def load(home: Home, id: str) -> Job:
    job = _read(home, id)
    if job.state is State.RUNNING:
        with contextlib.suppress(Timeout), lock(home, id).acquire(timeout=0):
            if (job := _read(home, id)).state is State.RUNNING:
                finish(home, job, State.LOST)
    return job


def every(home: Home) -> list[Job]:
    """Return all jobs, newest first."""
    found = []
    for record in folder(home).glob(f"*/{RECORD}"):
        with contextlib.suppress(OSError, msgspec.DecodeError):
            found.append(load(home, record.parent.name))
    return sorted(found, key=lambda job: -job.started)


def finish(home: Home, job: Job, state: State, exit_status: int | None = None) -> None:
    home.write(folder(home, job.id) / LOG, log(home, job.id).encode())
    job.state, job.exit_status, job.ended = state, exit_status, time.time()
    save(home, job)


def log(home: Home, id: str) -> str:
    """Return the end of the job's log, redacted. The file is redacted only once the job ends."""
    try:
        with (folder(home, id) / LOG).open("rb") as file:
            if file.seek(max(file.seek(0, 2) - LOG_BYTES, 0)):
                file.readline(LOG_BYTES)  # half a secret would not be recognised
            text = file.read(LOG_BYTES).decode(errors="replace")
    except FileNotFoundError:
        return ""
    return Redactor(home.load_config().config.redact_patterns).redact(text).text


def expire(home: Home, now: float) -> None:
    for job in every(home):
        if job.ended and job.ended < now - DAYS * 86_400:
            shutil.rmtree(folder(home, job.id), ignore_errors=True)


def _read(home: Home, id: str) -> Job:
    return msgspec.json.decode((folder(home, id) / RECORD).read_bytes(), type=Job)
