"""What the next session will be told: the hook's own answer, from the index that it reads."""

from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from twiceshy.engine.actor import USER, actor
from twiceshy.engine.home import Home
from twiceshy.hook import audience, budget
from twiceshy.hook.index import Index
from twiceshy.hook.moment import START, Moment
from twiceshy.hook.project import PERSONAL, real
from twiceshy.hook.recall import recall
from twiceshy.lessons.projects import project_here
from twiceshy.store import projects


class Brief(NamedTuple):
    text: str = ""
    tokens: int = 0
    in_files: tuple[str, ...] = ()  # lessons left out, as the host loads them by itself


def folders(home: Home, here: Path) -> dict[str, Path]:
    """Where a session may start, by project: this folder's first. An agent gets only that."""
    with home.store(create=False) as db:
        own = project_here(db, here)
        known = sorted(projects.every(db).values(), key=lambda one: one.name.lower())
    found = {own or "": here} if own != PERSONAL or actor() != USER else {}
    if actor() == USER:
        roots = {one.id: Path(one.root).expanduser() for one in known if one.root}
        found |= {id: root for id, root in roots.items() if id != own and root.is_dir()}
        found[PERSONAL] = Path(here.anchor)
    return found


def told(home: Home, host: str, folder: Path) -> Brief:
    moment = Moment(START, host, "", real(str(folder)))
    moment.is_attended = lambda: host not in audience.WITHOUT_A_SIGN
    try:
        index = Index(str(home.index_file))
    except OSError:  # the hook says nothing then, too
        return Brief()
    with closing(index):
        if limit := index.get("budget"):
            moment.tokens_left = budget.left(str(home.folder), limit[0])
        answer = recall(moment, index.get, list)
    if answer is None:
        return Brief()
    in_files = tuple(id for id in answer.lessons if f"[{id}]" not in answer.text)
    return Brief(answer.text, answer.tokens, in_files)
