"""What waits for a yes or a no."""

from twiceshy.core.language import tr
from twiceshy.engine.decisions import review, review_decisions
from twiceshy.engine.reports import phrasing
from twiceshy.web.visit import Done, Page, Visit, proposed


def page(visit: Visit) -> Page:
    items, more = review.waiting(visit.home, visit.folder, everything=bool(visit["all"]))
    careful = {item["id"]: review_decisions.kept_from_bulk(item) for item in items}
    seen = {item["id"]: review_decisions.mark(item) for item in items}
    return Page("inbox.html", {"items": items, "more": more, "careful": careful, "seen": seen})


def accept(visit: Visit) -> Done:
    return _decide(visit, tr("Accepted.", "已接受。"), yes=True)


def reject(visit: Visit) -> Done:
    return _decide(visit, tr("Rejected.", "已拒绝。"), yes=False)


def snooze(visit: Visit) -> Done:
    days = review_decisions.SNOOZE_DAYS
    until = review_decisions.snooze(visit.home, [visit["id"]], days)
    return Done("/inbox", phrasing.snoozed(until))


def _decide(visit: Visit, message: str, *, yes: bool) -> Done:
    id = visit["id"]
    decided = review_decisions.decide(visit.home, [id], yes=yes, seen={id: visit["seen"]})
    return proposed() if decided.proposed else Done(visit.back("/inbox"), message)
