"""Every kind of proposal, by the name that it is stored under."""

from functools import cache

from twiceshy.engine import feature
from twiceshy.engine.actions import erasures, lesson_edits, lesson_status, purges, setting_changes
from twiceshy.engine.actions.base import Action

_OWN = {
    "accept": lesson_status.ACCEPT,
    "reject": lesson_status.REJECT,
    "widen": lesson_status.WIDEN,
    "replace": lesson_status.REPLACE,
    "withdraw": lesson_status.WITHDRAW,
    "edit": lesson_edits.EDIT,
    "resolve": lesson_edits.RESOLVE,
    "forget": erasures.FORGET,
    "set": setting_changes.SET,
    "reset": setting_changes.RESET,
    "purge": purges.PURGE,
}


@cache
def every() -> dict[str, Action]:
    """Return the engine's kinds of proposal, and those of each feature."""
    found = dict(_OWN)
    for one in feature.every():
        if one.actions:
            found |= one.actions()
    return found
