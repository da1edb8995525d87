"""Taking in what trusted checkouts and the team repository hold, whenever it has changed."""

import contextvars
import sqlite3
from pathlib import Path

from twiceshy.core.config import Config
from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import tr
from twiceshy.core.text import counted
from twiceshy.engine import faults, notices, trust
from twiceshy.engine.forget import tombstone_file
from twiceshy.engine.home import Home
from twiceshy.features.layouts import trusted_entries
from twiceshy.features.team import folder, intake, links, locations
from twiceshy.lessons.projects import home_relative
from twiceshy.safety.redact import Redactor
from twiceshy.store import journal, projects
from twiceshy.store.database import get_meta, set_meta, transaction

_STAMP, _TOLD = "team stamp", "team told "


def keep_in_step(home: Home, db: sqlite3.Connection) -> None:
    """Take in any changes to the shared files, and record an error instead of raising it.

    It runs in a fresh context, so teammates' changes are not part of the user's command or its
    undo.
    """
    try:
        contextvars.Context().run(_keep_in_step, home, db)
    except (TwiceshyError, OSError) as error:
        faults.record(home, error)


def _keep_in_step(home: Home, db: sqlite3.Connection) -> None:
    config, tops = home.load_config().config, trust.trusted(home.folder)
    _mention_waiting(home, db, tops)
    trusted_entries.withdraw(home, db)
    team = locations.of_team(home, config)
    roots = [*tops, *(team.roots if team else ())]
    stamp = _stamp(roots, config)  # before reading, so that the next look sees any later change
    if stamp == get_meta(db, _STAMP):
        return
    from twiceshy.features.team.signatures import in_full

    redactor, forgotten = Redactor(config.redact_patterns), tombstone_file.load(home, db)
    with_lessons = (top for top in tops if _paths(top))
    outside = {one for top in with_lessons for one in trust.from_outside(top, top / trust.LESSONS)}
    files = [
        (place.project, in_full(folder.read(path, redactor)))
        for place in filter(None, [*(locations.of_checkout(db, config, top) for top in tops), team])
        for root in place.roots
        for path in filter(folder.is_lesson, _paths(root))
        if path not in outside
    ]
    with journal.operation(journal.ITSELF), transaction(db):
        set_meta(db, _STAMP, "waiting" if outside else stamp)  # a push changes no file
        unmerged = [one for one in outside if one.exists() and _is_news(db, f"{one} outside")]
        arrived = intake.Taker(db, config, forgotten).take(files)
        blocked = [f for _, f in files if f.problems and _is_news(db, f"{f.path} {f.digest}")]
    if number := len(arrived):
        en, zh = f"{counted(number, 'lesson')} came from your team", f"团队带来了 {number:,} 条经验"
        notices.tell(home, f"{tr(en, zh)} (`twiceshy team status`)")
    if number := len(unmerged):
        notices.tell(
            home,
            tr(
                f"{counted(number, 'shared file')} from outside your team will be read once merged",
                f"有 {number:,} 个共享文件来自团队之外，合并之前不会读取",
            ),
        )
    if number := len(blocked):
        en, zh = (
            f"{counted(number, 'shared file')} failed the scan",
            f"有 {number:,} 个共享文件未通过检查",
        )
        notices.tell(home, f"{tr(en, zh)} (`twiceshy team status`)")


def _mention_waiting(home: Home, db: sqlite3.Connection, trusted: list[Path]) -> None:
    for project in projects.every(db).values():
        top = Path(project.root).expanduser()
        if not project.root or top in trusted or not (top / trust.LESSONS).is_dir():
            continue
        if not get_meta(db, _TOLD + folder.digest(str(top))) and waiting(db, project.id, top):
            _is_news(db, str(top))
            where = home_relative(str(top))
            notices.tell(
                home,
                tr(
                    f"{where} has shared lessons. No agent gets them until you run "
                    "`twiceshy team trust` there.",
                    f"{where} 中有共享的经验。你在那里运行 `twiceshy team trust` 之前，"
                    "它们不会交给任何智能体。",
                ),
            )


def waiting(db: sqlite3.Connection, project: str, top: Path) -> int:
    return len(offered(project, top) - {link.name for link in links.load(db).values()})


def offered(project: str, top: Path) -> set[str]:
    """Return the hashed names of a checkout's unretired lesson files, as `links` stores them.

    It uses only their names, since no file of an untrusted checkout is read.
    """
    paths = _paths(top)
    retired = {path.stem for path in paths if path.suffix == folder.RETIRED}
    live = (path for path in paths if folder.is_lesson(path) and path.stem not in retired)
    return {links.name_of(project, path) for path in live}


def _is_news(db: sqlite3.Connection, what: str) -> bool:
    key = _TOLD + folder.digest(what)
    is_news = not get_meta(db, key)
    set_meta(db, key, "1")
    return is_news


def _stamp(roots: list[Path], config: Config) -> str:
    found = [(path, path.lstat()) for root in roots for path in _paths(root)]
    files = [(str(path), one.st_size, one.st_mtime_ns, one.st_ctime_ns) for path, one in found]
    settings = (config.redact_patterns, config.exclude_projects)
    return folder.digest(repr((files, settings))) if files else ""


def _paths(root: Path) -> list[Path]:
    """Return the shared files' paths, or none if the folder is refused. `team status` says why."""
    try:
        return folder.paths(root)
    except (TwiceshyError, OSError):
        return []
