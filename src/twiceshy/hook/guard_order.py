"""Keeping track of which checks have passed since a session's last edit.

An edit is noted before its call, with the file's size and time, and counts once those differ.
So one that was refused or failed does not count, and no host has to report its edits afterwards.
"""

import sys

from twiceshy.hook.notes import SESSIONS, file_name
from twiceshy.hook.project import native
from twiceshy.hook.system import append, os, read

EDIT, PASSED, TURN, SENT_BACK = "edit", "passed", "turn", "sent back"
SURELY = "surely"  # in place of a size and time, for an edit that is known to have been made
_MOST_BYTES = 1 << 20

# What happened; in which checkout; the file, or the guard's name for the check; the file's state.
Row = tuple[str, str, str, str]


class Ledger:
    """The edits, passed checks and turns of one session. With no data folder, it is in memory."""

    def __init__(self, home: str = "", session: str = "") -> None:
        self._folder, self._name = home and f"{home}/{SESSIONS}", f"{file_name(session)}.order"
        self._added: list[Row] = []

    def add(self, what: str, root: str = "", name: str = "", state: str = "") -> None:
        if self._folder:
            append(self._folder, self._name, "\0".join((what, root, name, state)) + "\n")
        else:
            self._added.append((what, root, name, state))

    def rows(self) -> list[Row]:
        if not self._folder:
            return self._added
        lines = read(f"{self._folder}/{self._name}", _MOST_BYTES).split("\n")
        rows = (line.split("\0") for line in lines)
        return [(row[0], row[1], row[2], row[3]) for row in rows if len(row) == 4]

    def unchecked(self, needed: str, *, this_turn: bool = False) -> set[str]:
        """Return the checkouts in which a file has changed since the command last passed there."""
        found, settled = set(), set()
        for what, root, name, state in reversed(self.rows()):
            if this_turn and what == TURN:
                break
            if what == TURN or (checkout := _identity(root)) in settled:
                continue
            if what == EDIT and state != state_of(name):
                found.add(root)
                settled.add(checkout)
            elif (what, name) == (PASSED, needed):
                settled.add(checkout)
        return found

    def owes(self, needed: str, root: str) -> bool:
        """Return whether a file in this checkout has changed since the command last passed."""
        return _identity(root) in map(_identity, self.unchecked(needed))

    def begin_turn(self) -> None:
        if (rows := self.rows()) and rows[-1][0] != TURN:
            self.add(TURN)

    def was_sent_back(self) -> bool:
        marks = (row[0] for row in reversed(self.rows()) if row[0] in (TURN, SENT_BACK))
        return next(marks, TURN) == SENT_BACK


def state_of(path: str) -> str:
    status = _status(path)
    return f"{status.st_size} {status.st_mtime_ns}" if status else "absent"


def _identity(folder: str) -> object:
    """Return a value that is the same for a folder and a symbolic link to it."""
    status = _status(folder)
    return (status.st_dev, status.st_ino) if status else folder


def _status(path: str) -> "os.stat_result | None":
    try:
        return os.stat(native(path) if sys.platform == "win32" else path)
    except (OSError, ValueError):
        return None
