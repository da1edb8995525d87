"""A scripted week, for a machine with no history to learn from."""

import tomllib
from collections.abc import Iterator
from datetime import datetime
from importlib.resources import files
from typing import Any

from twiceshy.core.config import Config
from twiceshy.core.events import Event, FileEdit, Origin, Outcome, Prompt, ShellCall
from twiceshy.core.language import tr
from twiceshy.detect.observer import Conversations
from twiceshy.engine.home import Home
from twiceshy.engine.passes import replay
from twiceshy.engine.reports.views import Json

FOLDER = "/twiceshy-demo/shop"


def demo(home: Home) -> Json:
    """Replay the scripted sessions, and return `replay`'s report with those sessions added.

    Each step has the same id as its event.
    """
    sessions = tomllib.loads(files(__package__).joinpath("demo.toml").read_text("utf-8"))["session"]
    for number, session in enumerate(sessions, start=1):
        session["id"], session["prompt"] = f"demo-{number}", tr(*session["prompt"])
        for place, step in enumerate(session["steps"], start=1):
            step["id"] = f"demo-{number}-{place}"
    events = (pair for session in sessions for pair in _events(session))
    return replay.play(home, Config(), events) | {"scripted": True, "sessions": sessions}


def _events(session: dict[str, Any]) -> Iterator[tuple[Event, Conversations]]:
    origin = Origin(session["host"], session["id"], FOLDER, in_repository=True)
    at, conversations = datetime.fromisoformat(session["at"]).timestamp(), Conversations()
    yield Prompt(origin=origin, id=session["id"], at=at, text=session["prompt"]), conversations
    for step in session["steps"]:
        at += 20
        if "edit" in step:
            yield (
                FileEdit(origin=origin, id=step["id"], at=at, paths=(step["edit"],)),
                conversations,
            )
            continue
        call = ShellCall(
            origin=origin,
            id=step["id"],
            at=at,
            command=step["run"],
            cwd=FOLDER,
            outcome=Outcome.FAILED if "error" in step else Outcome.OK,
            output=step.get("error", ""),
        )
        yield call, conversations
