"""The kinds of proposal. A new one is a module and a line here."""

from twiceshy.app.actions import configuring, promoting, standing
from twiceshy.app.actions.base import Action

ACTIONS: dict[str, Action] = {
    "accept": standing.ACCEPT,
    "reject": standing.REJECT,
    "widen": standing.WIDEN,
    "replace": standing.REPLACE,
    "promote": promoting.PROMOTE,
    "set": configuring.SET,
    "reset": configuring.RESET,
}
