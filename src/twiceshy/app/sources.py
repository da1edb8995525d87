"""Which transcripts to read."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from twiceshy.core.errors import UsageError
from twiceshy.hosts import HOSTS, discovery
from twiceshy.hosts.base import Host


class Source(NamedTuple):
    path: Path
    host: Host | None  # None where only its content can tell


def history_of(hosts: Iterable[Host]) -> list[Source]:
    return [Source(path, host) for host in hosts for path in discovery.history(host)]


def named_or_all(paths: Sequence[Path]) -> list[Source]:
    """The transcripts in these files, folders or copied homes; with none, every host's history."""
    if not paths:
        return history_of(HOSTS.values())
    sources: list[Source] = []
    for path in paths:
        if not path.exists():
            raise UsageError(f"{path} does not exist. Name a transcript, or a folder of them.")
        found = discovery.transcripts_under(path.absolute())
        if path.is_file() and not discovery.host_of(path):
            hosts = " or ".join(host.title for host in HOSTS.values())
            raise UsageError(
                f"{path} is not a transcript of {hosts}, or cannot be read. "
                "Name a session's .jsonl file, or a folder that holds some."
            )
        sources += (Source(file, None) for file in found)
    return sources
