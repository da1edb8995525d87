"""Editing, guarding, sharing and forgetting a lesson. All but editing are shown first."""

from twiceshy.core.language import tr
from twiceshy.engine.decisions import amendments, unchanged
from twiceshy.engine.forget import eraser, plan_phrasing
from twiceshy.engine.reports import browse
from twiceshy.features.guards import switches
from twiceshy.features.team import file_offers, shared_lessons
from twiceshy.web.visit import Done, Page, Visit, proposed


def edit(visit: Visit) -> Done:
    result = amendments.edit(visit.home, _id(visit), visit["text"])
    if result.proposal:
        return proposed()
    message = tr("Saved.", "已保存。") if result.diff else tr("Nothing changed.", "没有改动。")
    return Done(f"/lessons/{result.lesson['id']}", message, (result.note,))


def ask_guard(visit: Visit) -> Page:
    plan = switches.plan(visit.home, _id(visit), on=True)
    return Page(
        "guard.html", {"plan": plan, "caveat": switches.CAVEAT, "seen": switches.mark(plan)}
    )


def guard(visit: Visit) -> Done:
    id, on = _id(visit), not visit["off"]
    if switches.request(visit.home, id, on=on, seen=visit["seen"]):
        return proposed()
    is_on, is_off = tr("The guard is on.", "守卫已开启。"), tr("The guard is off.", "守卫已关闭。")
    return Done(f"/lessons/{id}", is_on if on else is_off)


def ask_share(visit: Visit) -> Page:
    id = _id(visit)
    offer = shared_lessons.preview(
        visit.home, id, shared_lessons.checkout_of(visit.home, id, visit.folder), ""
    )
    return Page("share.html", {"id": id, "offer": offer, "seen": unchanged.mark(offer.diff())})


def share(visit: Visit) -> Done:
    id = _id(visit)
    checkout = shared_lessons.checkout_of(visit.home, id, visit.folder)
    offer = shared_lessons.preview(visit.home, id, checkout, "")
    unchanged.check(visit["seen"], unchanged.mark(offer.diff()))
    if shared_lessons.share(visit.home, id, checkout, "", offer):
        return proposed()
    return Done(f"/lessons/{id}", tr("Written.", "已写入。"), (file_offers.next_step(offer),))


def ask_forget(visit: Visit) -> Page:
    id = _id(visit)
    plan = eraser.plan(visit.home, id)
    erased, remarks = plan_phrasing.erased(plan), plan_phrasing.remarks(plan)
    return Page("forget.html", {"id": id, "plan": plan, "erased": erased, "remarks": remarks})


def forget(visit: Visit) -> Done:
    outcome = eraser.request(visit.home, eraser.plan(visit.home, _id(visit)))
    if outcome.proposed:
        return proposed()
    return Done("/lessons", tr("Forgotten.", "已忘掉。"), tuple(outcome.left))


def _id(visit: Visit) -> str:
    """Checked, since `forget` would take anything else for words to erase."""
    return str(browse.show(visit.home, visit["id"], visit.folder)["id"])
