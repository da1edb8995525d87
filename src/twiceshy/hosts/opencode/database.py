"""The sessions in `opencode.db`."""

import sqlite3
from functools import partial

from twiceshy.hosts.database import Sessions, fits
from twiceshy.hosts.jsonl import attempt
from twiceshy.hosts.opencode import conversation, folders, rows, version2
from twiceshy.hosts.opencode.conversation import Message
from twiceshy.hosts.opencode.rows import Session
from twiceshy.hosts.transcripts import Batch, Place

# The size is a guess from the number of messages, since adding them up would read them all.
_LISTING = """
    SELECT id, parent_id AS parent,
        1 + 8192 * (SELECT count(*) FROM message WHERE session_id = session.id) AS size,
        max(time_updated, coalesce((
            SELECT time_updated FROM message WHERE session_id = session.id
            ORDER BY time_created DESC, id DESC LIMIT 1
        ), 0)) AS modified
    FROM session
"""
_SESSION = """
    SELECT CAST(directory AS TEXT), CAST(version AS TEXT), CAST(project_id AS TEXT),
        CAST(parent_id AS TEXT), CAST(permission AS BLOB)
    FROM session WHERE id = ?
"""
_MESSAGES = """
    SELECT CAST(time_created AS INTEGER), CAST(id AS TEXT), CAST(data AS BLOB) FROM message
    WHERE session_id = ? AND time_created >= ? AND id IS NOT NULL ORDER BY time_created, id
"""
_PARTS = "SELECT CAST(data AS BLOB) FROM part WHERE message_id = ? ORDER BY id"


def has_version_2() -> bool:
    """Whether OpenCode 2 has been run, going by the tables in its database."""
    try:
        return SESSIONS.ask(folders.data() / "opencode.db", lambda db: fits(db, version2.LISTING))
    except OSError:
        return False


def _read(db: sqlite3.Connection, id: str, place: Place) -> Batch:
    """Read a session's next batch, from whichever version's tables have its newest message.

    OpenCode 2 copies the older sessions, and either release may then continue one.
    """
    first = _last_message(db, id, "message")
    if _last_message(db, id, "session_message") > first or not fits(db, _LISTING):
        return version2.read(db, id, place)
    if (session := _session(db, id)) is None:
        return Batch(place=place)
    found = db.execute(_MESSAGES, (id, conversation.progress(place).last[0]))
    messages = (
        Message((made, one), attempt(rows.INFO, data or b""), partial(_parts, db, one))
        for made, one, data in found
    )
    top = conversation.top(session, partial(_session, db))
    return conversation.batch(session, top, messages, place)


def _last_message(db: sqlite3.Connection, session: str, table: str) -> int:
    """Return when a session's newest message in this table was made, or 0 if it has none."""
    if not fits(db, f"SELECT session_id FROM {table}"):
        return 0
    query = f"SELECT CAST(max(time_created) AS INTEGER) FROM {table} WHERE session_id = ?"
    return int(db.execute(query, (session,)).fetchone()[0] or 0)


def _session(db: sqlite3.Connection, id: str) -> Session | None:
    if (row := db.execute(_SESSION, (id,)).fetchone()) is None:
        return None
    directory, version, project, parent, rules = row
    permission = attempt(rows.RULES, rules or b"[]")
    return Session(id, directory or "", version or "", parent, project or "global", permission)


def _parts(db: sqlite3.Connection, message: str) -> list[bytes]:
    return [data or b"" for (data,) in db.execute(_PARTS, (message,))]


SESSIONS = Sessions(
    locate=folders.databases,
    suffixes=(".db",),
    tables=frozenset({"session", "message", "part", "session_v2", "session_message"}),
    listings=(_LISTING, version2.LISTING),
    read=_read,
)
