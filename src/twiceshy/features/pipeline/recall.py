"""Lessons and guards, from the hook's index, which can be read even inside a host's sandbox."""

import contextlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from twiceshy.core.text import tokens
from twiceshy.features.pipeline import guide
from twiceshy.features.pipeline.forms import Stage
from twiceshy.features.pipeline.state import Run
from twiceshy.hook.brief import OBSERVED, SAID, Draft, part
from twiceshy.hook.index import Index
from twiceshy.hook.moment import GUARD, PROMPT, Moment
from twiceshy.hook.places import ANY, holds
from twiceshy.hook.recall import places_of, recall
from twiceshy.hook.words import words
from twiceshy.lessons import stated_rules

if TYPE_CHECKING:
    from twiceshy.hook.recall import Lookup

MAX_TOKENS = 300


def lessons(index: Path, host: str, root: Path, run: Run) -> list[str]:
    """Return the lessons about this stage or task, plus hot ones at the requirements stage."""
    if run.stage is Stage.DONE:
        return []
    moment = Moment(PROMPT, host, "", str(root))
    moment.text = run.task
    about_stage = set(words(guide.topics(run.stage)))
    about_work = set(words(" ".join([run.task, *run.files, *run.commands.values()])))
    found: dict[str, tuple[int, str]] = {}
    with _lookup(index) as get:
        here = places_of(moment, get)
        project = next((place for place in here - {ANY} if get(f"{OBSERVED}:{place}")), ANY)
        drafts: list[Draft | None] = [part(name, project, get) for name in (SAID, OBSERVED)]
        lines = [line for draft in drafts if draft for line in draft[5]]
        for id, line, _, is_hot, wanted, barred, _, only_on in lines:
            text = line.removeprefix("- ")
            cue = stated_rules.cue(text.partition(" ")[2])
            telling = set(cue.phrases if cue else words(text))
            fit = 2 * len(telling & about_stage) + len(telling & about_work)
            fit += 2 * (is_hot and run.stage is Stage.REQUIREMENTS)
            if fit >= 2 and only_on in ("", host) and holds(wanted, barred, here):
                found[id] = (fit, text)
        # The task may belong to a domain, such as writing, that no file here indicates.
        if hint := recall(moment, get, list):
            for id, text in zip(hint.lessons, hint.text.split("\n"), strict=False):
                found.setdefault(id, (2, f"[{id}] {text.partition('] ')[2]}"))
    chosen, room = [], MAX_TOKENS
    for _, text in sorted(found.values(), key=lambda one: -one[0]):
        if tokens(text) <= room:
            chosen.append(text)
            room -= tokens(text)
    return chosen


def denial(index: Path, host: str, root: Path, commands: Iterable[str]) -> str:
    """Return why a guard blocks one of these test commands, or "" if none does.

    The hook saw them only as arguments, so it did not check them.
    """
    with _lookup(index) as get:
        for command in dict.fromkeys(commands):
            moment = Moment(GUARD, host, "", str(root))
            moment.command = command
            if answer := recall(moment, get, list):
                return answer.text
    return ""


@contextlib.contextmanager
def _lookup(file: Path) -> Iterator["Lookup"]:
    try:
        index = Index(str(file))
    except OSError:  # nothing has been learned yet
        yield lambda _: None
        return
    with contextlib.closing(index):
        yield index.get
