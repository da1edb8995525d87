"""OpenCode's transcripts, whether in its database or in JSON files."""

from collections.abc import Iterator
from pathlib import Path

from twiceshy.hosts.base import Host
from twiceshy.hosts.opencode import documents, folders
from twiceshy.hosts.opencode.database import SESSIONS
from twiceshy.hosts.transcripts import Batch, Place, Stamp


class Storage:
    suffixes = (".db", ".json")

    def folders(self, host: Host) -> list[Path]:
        return list(dict.fromkeys([folders.data(), *SESSIONS.folders(host)]))

    def history(self, host: Host) -> list[Path]:
        """Return every session, skipping old files whose session is also in the database.

        OpenCode left those files behind when it moved their sessions there.
        """
        sessions = SESSIONS.history(host)
        moved = {path.name for path in sessions}
        return [file for file in _old_sessions() if file.stem not in moved] + sessions

    def wrote(self, file: Path) -> bool:
        return documents.wrote(file) or (file.suffix != ".json" and SESSIONS.wrote(file))

    def within(self, file: Path) -> list[Path]:
        return [file] if documents.wrote(file) else SESSIONS.within(file)

    def named(self, host: Host, name: str) -> list[Path]:
        return SESSIONS.named(host, name) or (_old_sessions(name) if name.isidentifier() else [])

    def stamp(self, path: Path) -> Stamp | None:
        return documents.stamp(path) if _is_document(path) else SESSIONS.stamp(path)

    def batches(self, path: Path, place: Place) -> Iterator[Batch]:
        return (documents.batches if _is_document(path) else SESSIONS.batches)(path, place)


def _old_sessions(id: str = "ses_*") -> list[Path]:
    return sorted(folders.data().glob(f"storage/session/*/{id}.json"))


def _is_document(path: Path) -> bool:
    return path.suffix == ".json" or documents.wrote(path)
