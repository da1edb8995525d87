"""The journal, and undo."""

from twiceshy.core.language import tr
from twiceshy.engine import operation
from twiceshy.engine.actor import USER, actor
from twiceshy.engine.decisions import undo_operation
from twiceshy.engine.reports import browse, changes
from twiceshy.web.visit import Done, Page, Visit

PAGE = 40


def page(visit: Visit) -> Page:
    home, folder = visit.home, visit.folder
    found = changes.log(home, "", PAGE + 1, visit.number("before"), folder)
    found = found or changes.log(home, "", PAGE + 1, 0, folder)  # there is nothing that early
    sizes = undo_operation.sizes(home, found[:PAGE]) if actor() == USER else {}
    values = {"entries": found[:PAGE], "has_more": len(found) > PAGE, "sizes": sizes}
    return Page("journal.html", values)


def ask_undo(visit: Visit) -> Page:
    plan = operation.preview(visit.home, _undo(visit))
    return Page("undo.html", {"plan": plan.work, "seen": plan.version})


def undo(visit: Visit) -> Done:
    entries = visit.run(_undo(visit)).plan.work["entries"]
    lessons = {one["lesson"]: None for one in reversed(entries) if one["lesson"]}
    about = [(id, browse.show(visit.home, id)["text"]) for id in lessons]
    about = about or [(None, one["what"]) for one in entries]
    return Done(visit.back("/journal"), tr("Undone.", "已撤销。"), about=about)


def _undo(visit: Visit) -> undo_operation.Undo:
    return undo_operation.Undo(undo_operation.number(visit["entry"]), alone=True)
