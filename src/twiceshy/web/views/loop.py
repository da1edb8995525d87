"""The loop's themes."""

from twiceshy.features.loop import summary
from twiceshy.web.visit import Page, Visit

PAGE = 40


def page(visit: Visit) -> Page:
    every = summary.themes(visit.home, visit.folder)
    start = visit.start(len(every), PAGE)
    return Page(
        "loop.html",
        {
            "themes": [one | {"about": summary.about(one)} for one in every[start : start + PAGE]],
            "states": summary.STATE_NAMES,
            "start": start,
            "size": PAGE,
            "total": len(every),
        },
    )
