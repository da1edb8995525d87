"""The loop's themes."""

from twiceshy.app.loop import reporting
from twiceshy.web.visit import Page, Visit

PAGE = 40


def page(visit: Visit) -> Page:
    every, start = reporting.themes(visit.home, visit.folder), visit.number("start")
    return Page(
        "loop.html",
        {
            "themes": [
                one | {"about": reporting.about(one)} for one in every[start : start + PAGE]
            ],
            "states": reporting.STATE_NAMES,
            "start": start,
            "size": PAGE,
            "total": len(every),
        },
    )
