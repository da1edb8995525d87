"""Which transcripts to read."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from twiceshy.core.errors import UsageError
from twiceshy.core.language import tr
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
            raise UsageError(
                tr(
                    f"{path} does not exist. Name a transcript, or a folder of them.",
                    f"{path} 不存在。请指定一份会话记录，或存放会话记录的文件夹。",
                )
            )
        found = discovery.transcripts_under(path.absolute())
        if path.is_file() and not discovery.host_of(path):
            hosts = tr(" or ", " 或 ").join(host.title for host in HOSTS.values())
            raise UsageError(
                tr(
                    f"{path} is not a transcript of {hosts}, or cannot be read. "
                    "Name a session's .jsonl file, or a folder that holds some.",
                    f"{path} 不是 {hosts} 的会话记录，或者无法读取。"
                    "请指定某个会话的 .jsonl 文件，或存放这类文件的文件夹。",
                )
            )
        sources += (Source(file, None) for file in found)
    return sources
