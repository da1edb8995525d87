"""What an agent may be told when it asks: no more than the hook could give it in this folder."""

import os
from pathlib import Path

from twiceshy.app import browsing
from twiceshy.app.actor import SOME_AGENT, actor
from twiceshy.app.home import Home
from twiceshy.app.views import Json
from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import tr
from twiceshy.core.lessons import Lesson, Scope
from twiceshy.hook.places import ANY, domains_of, holds
from twiceshy.hook.project import is_excluded
from twiceshy.memory import places
from twiceshy.memory.projects import exclusions, project_here
from twiceshy.store import lessons


def check_welcome(home: Home, folder: Path) -> None:
    """Raises where the user wants nothing given and nothing kept."""
    if os.environ.get("TWICESHY_OFF", "") not in ("", "0"):
        why = tr("This session runs with TWICESHY_OFF", "这个会话设置了 TWICESHY_OFF")
    elif is_excluded(str(folder), exclusions(home.load_config().config.exclude_projects)):
        why = tr(
            "This project is in privacy.exclude_projects", "这个项目在 privacy.exclude_projects 中"
        )
    else:
        return
    raise TwiceshyError(
        tr(
            f"{why}, so nothing is given or kept. Carry on without twiceshy's tools and commands.",
            f"{why}，所以既不提供也不保留任何内容。请继续工作，不要使用 twiceshy 的工具和命令。",
        )
    )


def holding(home: Home, folder: Path, query: str = "") -> list[Json]:
    """The active lessons that hold here, best first. A query reaches every domain."""
    if query:
        found = browsing.search(home, query, folder)
    else:
        found, _ = browsing.listing(home, browsing.Filter(), folder)
    domains = {one["domain"] for one in found if one["scope"] == Scope.DOMAIN}
    files = {name: tuple(places.domain_named(name).files.split()) for name in domains}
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
    wanted = (ANY,) if is_sought and lesson.scope is Scope.DOMAIN else places.held_in(lesson)
    return holds(wanted, places.barred(lesson), here)
