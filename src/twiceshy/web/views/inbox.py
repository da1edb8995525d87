"""What waits for a yes or a no."""

from twiceshy.core.language import tr
from twiceshy.engine.decisions import review
from twiceshy.engine.reports import phrasing
from twiceshy.web.visit import Done, Page, Visit


def page(visit: Visit) -> Page:
    items, more = review.waiting(visit.home, visit.folder, everything=bool(visit["all"]))
    careful = {item["id"]: review.kept_from_bulk(item) for item in items}
    seen = {item["id"]: item["version"] for item in items}
    return Page("inbox.html", {"items": items, "more": more, "careful": careful, "seen": seen})


def accept(visit: Visit) -> Done:
    visit.run(review.Answer(visit["id"], yes=True))
    return Done(visit.back("/inbox"), tr("Accepted.", "已接受。"))


def reject(visit: Visit) -> Done:
    visit.run(review.Answer(visit["id"], yes=False))
    return Done(visit.back("/inbox"), tr("Rejected.", "已拒绝。"))


def snooze(visit: Visit) -> Done:
    until = visit.run(review.Snooze([visit["id"]])).report["until"]
    return Done("/inbox", phrasing.snoozed(until))
