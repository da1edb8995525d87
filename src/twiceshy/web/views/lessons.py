"""Finding lessons, and reading one."""

from twiceshy.core.language import tr
from twiceshy.core.lessons import Kind, Status
from twiceshy.engine import operation
from twiceshy.engine.decisions import review
from twiceshy.engine.reports import browse, names, record_phrasing, timeline
from twiceshy.web.visit import Page, Visit

PAGE = 40
EVERY_STATUS = "all"


def listing(visit: Visit) -> Page:
    query = {name: visit[name] for name in ("q", "status", "kind", "project")}
    status, start = query["status"] or Status.ACTIVE, visit.number("start")
    wanted = browse.Filter(
        everything=True,
        statuses=() if status == EVERY_STATUS else (status,),
        kinds=(query["kind"],) if query["kind"] else (),
        project=query["project"],
    )
    part = slice(start, start + PAGE)
    found, total = browse.page(visit.home, query["q"], wanted, visit.folder, part)
    projects = browse.project_choices(visit.home, visit.folder)
    return Page(
        "lessons.html",
        {
            "lessons": found,
            "total": total,
            "start": start,
            "size": PAGE,
            "query": query,
            "status": status,
            "statuses": [*_choices(Status), (EVERY_STATUS, tr("any status", "所有状态"))],
            "kinds": [("", tr("any kind", "所有类别")), *_choices(Kind)],
            "projects": [("", tr("any project", "所有项目")), *projects.items()],
        },
    )


def one(visit: Visit) -> Page:
    lesson = browse.show(visit.home, visit["id"], visit.folder)
    panels = record_phrasing.panels(lesson)
    happenings = timeline.of_lesson(visit.home, lesson)
    (version,) = operation.lesson_versions(visit.home, [lesson["id"]]).values()
    is_active = lesson["status"] == Status.ACTIVE
    seen = "" if is_active else review.item(visit.home, lesson["id"])["version"]
    return Page(
        "lesson.html",
        {
            "lesson": lesson,
            "panels": list(panels),
            "timeline": happenings,
            "seen": seen,
            "version": version,
        },
    )


def _choices(values: type[Kind | Status]) -> list[tuple[str, str]]:
    return [(one.value, names.in_words(one.value)) for one in values]
