"""What waits for a yes or a no."""

from twiceshy.engine.decisions import review
from twiceshy.engine.reports import phrasing
from twiceshy.web.views.lesson_changes import team_note
from twiceshy.web.visit import Done, Page, Visit


def page(visit: Visit) -> Page:
    items, more = review.waiting(visit.home, visit.folder, everything=bool(visit["all"]))
    careful = {item["id"]: review.kept_from_bulk(item) for item in items}
    return Page("inbox.html", {"items": items, "more": more, "careful": careful})


def accept(visit: Visit) -> Done:
    return _answer(visit, yes=True)


def reject(visit: Visit) -> Done:
    return _answer(visit, yes=False)


def _answer(visit: Visit, *, yes: bool) -> Done:
    item = review.item(visit.home, visit["id"], yes=yes)
    visit.run(review.Answer(visit["id"], yes=yes))
    id = None if yes and item["deletes"] else item["lesson"]
    is_changed = item["action"] in (("reject", "edit") if yes else ("accept",))
    note = team_note(visit, [id]) if id and is_changed else ""
    message = phrasing.answered(item, yes=yes)
    return Done(visit.back("/inbox"), message, (note,), [(id, item["text"])])


def snooze(visit: Visit) -> Done:
    item = review.item(visit.home, visit["id"])
    until = visit.run(review.Snooze([visit["id"]])).report["until"]
    about = [(item["lesson"], item["text"])]
    return Done(visit.back("/inbox"), phrasing.snoozed(until), about=about)
