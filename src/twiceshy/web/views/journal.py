"""The journal, and undo."""

from twiceshy.app.decisions import undoing
from twiceshy.app.reports import changes
from twiceshy.core.language import tr
from twiceshy.web.visit import Done, Page, Visit

PAGE = 40


def page(visit: Visit) -> Page:
    found = changes.log(visit.home, "", PAGE + 1, visit.number("before"), visit.folder)
    return Page("journal.html", {"entries": found[:PAGE], "has_more": len(found) > PAGE})


def ask_undo(visit: Visit) -> Page:
    entry = undoing.number(visit["entry"])
    return Page("undo.html", {"entry": entry, "plan": undoing.plan(visit.home, entry)})


def undo(visit: Visit) -> Done:
    undoing.undo(visit.home, undoing.number(visit["entry"]))
    return Done(visit.back("/journal"), tr("Undone.", "已撤销。"))
