"""The kinds of proposal. A new one is a module and a line here."""

from twiceshy.app.actions import (
    amending,
    configuring,
    forgetting,
    guarding,
    promoting,
    purging,
    skill_notes,
    skills,
    spawning,
    standing,
    teaming,
    using_layout,
)
from twiceshy.app.actions.base import Action

ACTIONS: dict[str, Action] = {
    "accept": standing.ACCEPT,
    "reject": standing.REJECT,
    "widen": standing.WIDEN,
    "replace": standing.REPLACE,
    "promote": promoting.PROMOTE,
    "guard": guarding.ON,
    "unguard": guarding.OFF,
    "edit": amending.EDIT,
    "resolve": amending.RESOLVE,
    "forget": forgetting.FORGET,
    "set": configuring.SET,
    "reset": configuring.RESET,
    "share": teaming.SHARE,
    "trust": teaming.TRUST,
    "distrust": teaming.DISTRUST,
    "layout": using_layout.USE,
    "spawn": spawning.SPAWN,
    "purge": purging.PURGE,
    "add skill": skills.ADD,
    "share skill": skills.SHARE,
    "patch skill": skills.PATCH,
    "split skill": skills.SPLIT,
    "remove skill": skills.REMOVE,
    "keep skill lesson": skill_notes.KEEP,
}
