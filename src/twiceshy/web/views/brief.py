"""What the next session will be told."""

from twiceshy.core.language import tr
from twiceshy.engine import operation
from twiceshy.engine.reports import browse, next_brief
from twiceshy.hosts import HOSTS
from twiceshy.web.visit import Page, Visit

MOST_LEFT_OUT = 100


def page(visit: Visit) -> Page:
    folders = next_brief.folders(visit.home, visit.folder)
    names = browse.project_choices(visit.home, visit.folder)
    hosts = sorted(HOSTS.values(), key=lambda one: not one.is_present)
    project = visit["project"] if visit["project"] in folders else next(iter(folders))
    host = HOSTS.get(visit["host"], hosts[0])
    brief = next_brief.told(visit.home, host.name, project, folders[project])
    given = [line.lesson for line in brief.lines if line.lesson]
    absent = tr(" (folder not found)", "（找不到文件夹）")
    return Page(
        "brief.html",
        {
            "projects": {
                id: names.get(id, folder.name) if folder else names.get(id, id) + absent
                for id, folder in folders.items()
            },
            "project": project,
            "hosts": {one.name: one.title for one in hosts},
            "host": host.name,
            "brief": brief,
            "most": MOST_LEFT_OUT,
            "versions": operation.lesson_versions(visit.home, given),
        },
    )
