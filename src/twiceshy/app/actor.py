"""Who is running this command. It stops accidents; an agent with a shell could get round it."""

import os

from twiceshy.hosts import HOSTS
from twiceshy.store import journal

USER = "user"
SOME_AGENT = "agent"  # of a host that did not say which it is
_served = ""


def serve(host: str) -> None:
    """From now on this process acts for an agent, whatever its environment says."""
    global _served
    _served = host or SOME_AGENT


def actor() -> str:
    """The host whose agent is at work, or `USER`."""
    if _served:
        return _served
    # A pass has its host's environment, even while it carries out what the user typed in chat.
    if journal.current_actor() == USER:
        return USER
    for host in HOSTS.values():
        if any(os.environ.get(name) for name in host.agent_variables):
            return host.name
    return USER
