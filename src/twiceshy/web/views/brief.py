"""What the next session will be told."""

from twiceshy.engine.reports import browse, next_brief
from twiceshy.hosts import HOSTS
from twiceshy.web.visit import Page, Visit


def page(visit: Visit) -> Page:
    folders = next_brief.folders(visit.home, visit.folder)
    names = browse.project_choices(visit.home, visit.folder)
    hosts = sorted(HOSTS.values(), key=lambda one: not one.is_present)
    project = visit["project"] if visit["project"] in folders else next(iter(folders))
    host = HOSTS.get(visit["host"], hosts[0])
    return Page(
        "brief.html",
        {
            "projects": {id: names.get(id, folder.name) for id, folder in folders.items()},
            "project": project,
            "hosts": {one.name: one.title for one in hosts},
            "host": host.name,
            "brief": next_brief.told(visit.home, host.name, folders[project]),
        },
    )
