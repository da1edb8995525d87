"""An agent's request for a background job."""

import sqlite3
from pathlib import Path

from twiceshy.core.language import Wording, tr
from twiceshy.core.text import shorten
from twiceshy.engine.actions.base import Action, Shown
from twiceshy.engine.home import Home
from twiceshy.features.sessions import job_control
from twiceshy.hosts.discovery import title_of
from twiceshy.store.proposals import Proposal


def _show(_home: Home, _db: sqlite3.Connection, proposal: Proposal) -> Shown:
    task, folder, minutes = (proposal.detail[key] for key in ("task", "folder", "minutes"))
    host = title_of(proposal.detail["host"])
    reason = tr(
        f"A yes starts {host} in {folder}, unattended, for at most {minutes} minutes.",
        f"同意后会在 {folder} 中启动 {host}，无人值守，最多运行 {minutes} 分钟。",
    )
    return Shown(reason, "\n".join(f"+{line}" for line in task.splitlines()), shorten(task, 160))


def _accept(home: Home, _db: sqlite3.Connection, proposal: Proposal) -> None:
    task, host, folder = (proposal.detail[key] for key in ("task", "host", "folder"))
    job = job_control.plan(home, task, host, Path(folder), float(proposal.detail["minutes"]))
    job_control.start(home, job, task)


SPAWN = Action(Wording("start this job", "启动这个后台任务"), _show, _accept)
ACTIONS = {"spawn": SPAWN}
