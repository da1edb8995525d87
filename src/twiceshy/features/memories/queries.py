"""The evidence that came from the hosts' own memories."""

import sqlite3

from twiceshy.core.lessons import Finding
from twiceshy.store import evidence

PREFIX = "memory:"  # of the id that stands for an entry, in the place of a call's


def every(db: sqlite3.Connection) -> dict[str, list[Finding]]:
    """Return the entries that are followed, by the file that holds them."""
    found: dict[str, list[Finding]] = {}
    rows = db.execute(
        "SELECT host, call_id FROM evidence WHERE host IN ('claude-code', 'codex', 'gemini') "
        f"AND call_id GLOB '{PREFIX}*'"  # with the hosts named, this uses the key's index
    )
    for finding in (one for host, id in rows.fetchall() for one in evidence.of_call(db, host, id)):
        if finding.said and finding.said.remembered_in:
            found.setdefault(finding.said.remembered_in, []).append(finding)
    return found


def transcripts_near(
    db: sqlite3.Connection, host: str, start: str, at: float, most: int
) -> list[str]:
    """Return a host's transcripts whose paths begin with `start`, those changed nearest first."""
    rows = db.execute(
        "SELECT path FROM transcripts WHERE host = ? AND substr(path, 1, ?) = ? "
        "ORDER BY abs(modified / 1e9 - ?) LIMIT ?",
        (host, len(start), start, at, most),
    )
    return [row[0] for row in rows]
