"""Finding transcripts in a folder of unknown things, and telling which host wrote one."""

from pathlib import Path

from twiceshy.hosts import HOSTS, walking
from twiceshy.hosts.base import Host


def files_under(path: Path) -> list[Path]:
    """The file itself, or a folder's files that could hold transcripts."""
    suffixes = {suffix for host in HOSTS.values() for suffix in host.transcripts.suffixes}
    return walking.files_under(path, tuple(suffixes))


def host_of(file: Path) -> Host | None:
    """None for another program's file, and for one that is unreadable or too short to tell."""
    hosts = list(HOSTS.values())
    likely = [host for host in hosts if file.name.endswith(host.transcripts.suffixes)]
    # Two hosts can share a format, and then only the folder's name tells them apart.
    ordered = sorted(likely or hosts, key=lambda host: host.folder.name not in file.parts)
    return next((host for host in ordered if host.transcripts.wrote(file)), None)


def title_of(name: str) -> str:
    """An agent that reports its own events has only a name."""
    return HOSTS[name].title if name in HOSTS else name
