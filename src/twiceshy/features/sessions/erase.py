"""Taking text out of the records and logs of the jobs that have ended.

A running job's log is its host's to write.
"""

import sqlite3
from collections.abc import Callable

from msgspec.structs import replace

from twiceshy.engine.feature import Eraser, Forgotten
from twiceshy.engine.home import Home
from twiceshy.features.sessions import job_files
from twiceshy.store.traces import Phrases


def _has_words(home: Home, _db: sqlite3.Connection, words: str) -> bool:
    phrases, ended = Phrases([words]), (one for one in job_files.every(home) if one.ended)
    return any(phrases.are_in(job.task, job_files.log(home, job.id)) for job in ended)


def _erase(home: Home, _db: sqlite3.Connection, gone: Forgotten) -> None:
    phrases = gone.traces.phrases
    for job in (one for one in job_files.every(home) if one.ended):
        if phrases.are_in(job.task):
            job_files.save(home, replace(job, task=""))
        if phrases.are_in(text := job_files.log(home, job.id)):
            kept = "".join(line for line in text.splitlines(True) if not phrases.are_in(line))
            home.write(
                job_files.folder(home, job.id) / job_files.LOG,
                b"" if phrases.are_in(kept) else kept.encode(),
            )


def rewrite_all(home: Home, rewrite: Callable[[str], str]) -> None:
    for job in (one for one in job_files.every(home) if one.ended):
        job_files.save(home, replace(job, task=rewrite(job.task)))
        log = rewrite(job_files.log(home, job.id))
        home.write(job_files.folder(home, job.id) / job_files.LOG, log.encode())


ERASER = Eraser(erase=_erase, has_words=_has_words)
