"""What an agent may be told when it asks: no more than the hook could give it in this folder."""

from pathlib import Path

from twiceshy.core.lessons import Lesson, Scope
from twiceshy.engine.actor import SOME_AGENT, actor
from twiceshy.engine.home import Home
from twiceshy.engine.reports import browse
from twiceshy.engine.reports.views import Json
from twiceshy.hook.places import ANY, domains_of, holds
from twiceshy.lessons import scopes
from twiceshy.lessons.projects import project_here
from twiceshy.store import lessons


def holding(home: Home, folder: Path, query: str = "") -> list[Json]:
    """Return the active lessons that apply here, best first. A query searches every domain."""
    if query:
        found = browse.search(home, query, folder)
    else:
        found, _ = browse.listing(home, browse.Filter(), folder)
    domains = {one["domain"] for one in found if one["scope"] == Scope.DOMAIN}
    files = {name: tuple(scopes.domain_named(name).files.split()) for name in domains}
    with home.store(create=False) as db:
        here = {ANY, project_here(db, folder) or "", *domains_of(str(folder), files)}
        return [
            one
            for one in found
            if (lesson := lessons.get(db, one["id"]))
            and _holds(lesson, here, is_sought=bool(query))
        ]


def _holds(lesson: Lesson, here: set[str], *, is_sought: bool) -> bool:
    if lesson.recall.host and actor() not in (lesson.recall.host, SOME_AGENT):
        return False
    wanted = (ANY,) if is_sought and lesson.scope is Scope.DOMAIN else scopes.held_in(lesson)
    return holds(wanted, scopes.barred(lesson), here)
