"""Editing, guarding, sharing and forgetting a lesson. All but editing are shown first."""

from twiceshy.core.language import tr
from twiceshy.engine import operation
from twiceshy.engine.decisions import amendments
from twiceshy.engine.forget import eraser, plan_phrasing
from twiceshy.engine.operation import sentences
from twiceshy.engine.reports import browse
from twiceshy.features.guards import switches
from twiceshy.features.team import file_offers, shared_lessons
from twiceshy.web.visit import Done, Page, Visit


def edit(visit: Visit) -> Done:
    home, id = visit.home, _id(visit)
    plan = visit.run(amendments.Edit.typed(home, id, visit["text"])).plan
    told = amendments.consequences(home, browse.show(home, id, visit.folder), visit["text"])
    message = tr("Saved.", "已保存。") if plan.diff else tr("Nothing changed.", "没有改动。")
    return Done(f"/lessons/{id}", message, (sentences(plan.note, *told),))


def ask_guard(visit: Visit) -> Page:
    plan = operation.preview(visit.home, switches.GuardOn(_id(visit)))
    return Page("guard.html", {"plan": plan.work, "caveat": switches.CAVEAT, "seen": plan.version})


def guard(visit: Visit) -> Done:
    id, off = _id(visit), visit["off"]
    visit.run(switches.GuardOff(id) if off else switches.GuardOn(id))
    is_on, is_off = tr("The guard is on.", "守卫已开启。"), tr("The guard is off.", "守卫已关闭。")
    return Done(f"/lessons/{id}", is_off if off else is_on)


def ask_share(visit: Visit) -> Page:
    plan = operation.preview(visit.home, _sharing(visit))
    return Page("share.html", {"id": _id(visit), "offer": plan.work, "seen": plan.version})


def share(visit: Visit) -> Done:
    offer = visit.run(_sharing(visit)).plan.work
    return Done(
        f"/lessons/{_id(visit)}", tr("Written.", "已写入。"), (file_offers.next_step(offer),)
    )


def _sharing(visit: Visit) -> shared_lessons.Share:
    id = _id(visit)
    return shared_lessons.Share.at(id, shared_lessons.checkout_of(visit.home, id, visit.folder))


def ask_forget(visit: Visit) -> Page:
    id = _id(visit)
    plan = operation.preview(visit.home, eraser.ForgetMatching(id)).work
    erased, remarks = plan_phrasing.erased(plan), plan_phrasing.remarks(plan)
    return Page("forget.html", {"id": id, "plan": plan, "erased": erased, "remarks": remarks})


def forget(visit: Visit) -> Done:
    left = visit.run(eraser.ForgetMatching(_id(visit))).report["left"]
    return Done("/lessons", tr("Forgotten.", "已忘掉。"), tuple(left))


def _id(visit: Visit) -> str:
    """Checked, since `forget` would take anything else for words to erase."""
    return str(browse.show(visit.home, visit["id"], visit.folder)["id"])
