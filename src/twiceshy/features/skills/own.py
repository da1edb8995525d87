"""Our own skill: reviewed as lessons come in, and never left worse by a change."""

import sqlite3
import time
from pathlib import Path

from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import Wording, tr
from twiceshy.engine import notices
from twiceshy.engine.home import Home
from twiceshy.engine.reports.views import Json, timestamp
from twiceshy.features.skills import change_plans, own_check
from twiceshy.features.skills.change_plans import Change
from twiceshy.features.skills.installed import Skill
from twiceshy.files import editor
from twiceshy.store import journal
from twiceshy.store.database import get_meta, set_meta

_REVIEWED, _TOLD = "own skill reviewed at", "own skill's faults told"
_WORSE = Wording("the change made our own skill worse", "这次改动让我们自己的技能变差了")


def apply_checked(db: sqlite3.Connection, skill: Skill, change: Change, why: Wording) -> None:
    """It is checked on disk, since the audit reads its support files too."""
    folder = skill.files[0].parent
    before, start = own_check.check(folder), journal.last_id(db)
    with journal.operation(journal.ITSELF):
        try:
            change_plans.apply(db, change, why)
            if faults := own_check.worsened(before, own_check.check(folder)):
                said = tr(" ", "").join(faults[:3])
                raise TwiceshyError(
                    tr(
                        f"The change to {skill.name} failed its check and was rolled back. {said}",
                        f"对 {skill.name} 的改动没有通过检查，已回滚。{said}",
                    )
                )
        except BaseException:
            _roll_back(db, start, change.action)
            raise


def _roll_back(db: sqlite3.Connection, start: int, action: str) -> None:
    made = [one for one in journal.since(db, start) if one.action == action and one.stands]
    for entry in sorted(made, key=lambda one: -one.id):
        edit = editor.without(editor.read(Path(entry.target)), entry)
        editor.apply(db, edit, journal.current_actor(), journal.UNDO, _WORSE)


def review(home: Home, db: sqlite3.Connection, skills: list[Skill]) -> None:
    """The user is told of each fault once."""
    faults = {why: one for one in skills for why in own_check.check(one.files[0].parent).faults()}
    if new := [one for one in faults if one not in get_meta(db, _TOLD)]:
        how = f"`twiceshy skill retro {faults[new[0]].address}`"
        notices.tell(
            home,
            tr(
                f"Its own skill fails a check ({how}). {new[0]}",
                f"它自己的技能没有通过检查（{how}）。{new[0]}",
            ),
        )
    set_meta(db, _TOLD, "\n".join(faults))
    set_meta(db, _REVIEWED, str(time.time()))


def view(db: sqlite3.Connection, skill: Skill) -> Json:
    found, reviewed = own_check.check(skill.files[0].parent), get_meta(db, _REVIEWED)
    return {
        "level": found.audit.level,
        "points": found.audit.points,
        "most_points": found.audit.most_points,
        "cases": [one._asdict() | {"passes": one.passes} for one in found.cases],
        "faults": found.faults(),
        "last_review": timestamp(float(reviewed)) if reviewed else None,
    }
