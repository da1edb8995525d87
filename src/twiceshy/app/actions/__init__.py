"""The kinds of proposal. A new one is a module and a line here."""

from twiceshy.app.actions import amending, configuring, forgetting, purging, standing
from twiceshy.app.actions.base import Action
from twiceshy.features.guards import actions as guard_actions
from twiceshy.features.layouts import actions as layout_actions
from twiceshy.features.promotion import actions as promotion_actions
from twiceshy.features.promotion import removal_actions
from twiceshy.features.sessions import actions as session_actions
from twiceshy.features.skills import actions as skill_actions
from twiceshy.features.skills import note_actions
from twiceshy.features.team import actions as team_actions

ACTIONS: dict[str, Action] = {
    "accept": standing.ACCEPT,
    "reject": standing.REJECT,
    "widen": standing.WIDEN,
    "replace": standing.REPLACE,
    "withdraw": standing.WITHDRAW,
    "promote": promotion_actions.PROMOTE,
    "unpromote": removal_actions.UNPROMOTE,
    "guard": guard_actions.ON,
    "unguard": guard_actions.OFF,
    "edit": amending.EDIT,
    "resolve": amending.RESOLVE,
    "forget": forgetting.FORGET,
    "set": configuring.SET,
    "reset": configuring.RESET,
    "share": team_actions.SHARE,
    "trust": team_actions.TRUST,
    "distrust": team_actions.DISTRUST,
    "layout": layout_actions.USE,
    "spawn": session_actions.SPAWN,
    "purge": purging.PURGE,
    "add skill": skill_actions.ADD,
    "share skill": skill_actions.SHARE,
    "patch skill": skill_actions.PATCH,
    "split skill": skill_actions.SPLIT,
    "remove skill": skill_actions.REMOVE,
    "keep skill lesson": note_actions.KEEP,
}
