"""The journal, and undo."""

from twiceshy.core.language import tr
from twiceshy.engine import operation
from twiceshy.engine.decisions import undo_operation
from twiceshy.engine.reports import changes
from twiceshy.web.visit import Done, Page, Visit

PAGE = 40


def page(visit: Visit) -> Page:
    found = changes.log(visit.home, "", PAGE + 1, visit.number("before"), visit.folder)
    return Page("journal.html", {"entries": found[:PAGE], "has_more": len(found) > PAGE})


def ask_undo(visit: Visit) -> Page:
    entry = undo_operation.number(visit["entry"])
    return Page(
        "undo.html",
        {"entry": entry, "plan": operation.preview(visit.home, undo_operation.Undo(entry)).work},
    )


def undo(visit: Visit) -> Done:
    visit.run(undo_operation.Undo(undo_operation.number(visit["entry"])))
    return Done(visit.back("/journal"), tr("Undone.", "已撤销。"))
