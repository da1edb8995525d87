"""The kinds of proposal. A new one is a module and a line here."""

from twiceshy.engine.actions import erasures, lesson_edits, lesson_status, purges, setting_changes
from twiceshy.engine.actions.base import Action
from twiceshy.features.guards import actions as guard_actions
from twiceshy.features.layouts import actions as layout_actions
from twiceshy.features.promotion import actions as promotion_actions
from twiceshy.features.promotion import removal_actions
from twiceshy.features.sessions import actions as session_actions
from twiceshy.features.skills import actions as skill_actions
from twiceshy.features.skills import note_actions
from twiceshy.features.team import actions as team_actions

ACTIONS: dict[str, Action] = {
    "accept": lesson_status.ACCEPT,
    "reject": lesson_status.REJECT,
    "widen": lesson_status.WIDEN,
    "replace": lesson_status.REPLACE,
    "withdraw": lesson_status.WITHDRAW,
    "promote": promotion_actions.PROMOTE,
    "unpromote": removal_actions.UNPROMOTE,
    "guard": guard_actions.ON,
    "unguard": guard_actions.OFF,
    "edit": lesson_edits.EDIT,
    "resolve": lesson_edits.RESOLVE,
    "forget": erasures.FORGET,
    "set": setting_changes.SET,
    "reset": setting_changes.RESET,
    "share": team_actions.SHARE,
    "trust": team_actions.TRUST,
    "distrust": team_actions.DISTRUST,
    "layout": layout_actions.USE,
    "spawn": session_actions.SPAWN,
    "purge": purges.PURGE,
    "add skill": skill_actions.ADD,
    "share skill": skill_actions.SHARE,
    "patch skill": skill_actions.PATCH,
    "split skill": skill_actions.SPLIT,
    "remove skill": skill_actions.REMOVE,
    "keep skill lesson": note_actions.KEEP,
}
