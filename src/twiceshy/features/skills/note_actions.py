"""An agent's note on a skill, which becomes one of its lessons on a yes."""

import sqlite3

from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import Wording, tr
from twiceshy.engine.actions.base import Action, Shown
from twiceshy.engine.home import Home
from twiceshy.hook.skill_reads import is_name
from twiceshy.store.proposals import Proposal


def _show(_home: Home, _db: sqlite3.Connection, proposal: Proposal) -> Shown:
    name = proposal.detail["name"]
    reason = tr(
        f"It would be given to every agent that loads the skill {name}.",
        f"此后每个加载技能 {name} 的智能体都会收到它。",
    )
    return Shown(reason, text=proposal.detail["note"])


def _accept(_home: Home, db: sqlite3.Connection, proposal: Proposal) -> None:
    from twiceshy.features.skills import retro, skill_lessons

    name, note = proposal.detail["name"], proposal.detail["note"]
    if (
        not is_name(name)
        or retro.keep_note(db, name, note, dry_run=False) is skill_lessons.Result.NO_ROOM
    ):
        raise TwiceshyError(
            tr(
                f"There is no room for it among the lessons of {name}. "
                f"`twiceshy skill retro {name}` names their file.",
                f"{name} 的经验已经满了。`twiceshy skill retro {name}` 会给出文件的位置。",
            )
        )


KEEP = Action(Wording("keep this lesson for a skill", "为技能保存这条经验"), _show, _accept)
ACTIONS = {"keep skill lesson": KEEP}
