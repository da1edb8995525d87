"""Who is running this command. It stops accidents; an agent with a shell could get round it."""

import os

from twiceshy.hosts import HOSTS

USER = "user"


def actor() -> str:
    """The host whose agent is at work, or `USER`."""
    for host in HOSTS.values():
        if any(os.environ.get(name) for name in host.agent_variables):
            return host.name
    return USER
