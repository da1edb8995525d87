"""Queuing a general lesson, when it has just been learned, for the other sessions."""

import sqlite3
import time

from twiceshy.core.lessons import Kind, Lesson, Scope
from twiceshy.engine.home import Home
from twiceshy.features.layouts.trusted_entries import HOST as IMPORTED
from twiceshy.features.sessions import live_sessions
from twiceshy.store import evidence, lessons, messages
from twiceshy.store.database import transaction
from twiceshy.store.messages import Message

NEWS_HOURS = 6  # a lesson last seen before that is not news, however recently it was learned
MOST_SESSIONS = 50


def announce(home: Home, db: sqlite3.Connection) -> None:
    """Queue newly learned general lessons for other sessions. Call it outside any transaction."""
    if not messages.may_have_news(db):
        return
    now = time.time()
    with transaction(db):
        changed = filter(None, (lessons.get(db, id) for id in messages.take_unannounced(db)))
        news = []
        for lesson in filter(_is_general, changed):
            is_news = lesson.last_seen > now - NEWS_HOURS * 3600
            messages.mark_announced(db, lesson.id)
            news += [lesson] if is_news else []
        sessions = sorted(live_sessions.recent(home) if news else [], key=lambda one: one.has_ended)
        for lesson in news if sessions else ():
            messages.add(db, _messages(db, lesson, sessions[:MOST_SESSIONS], now))


def _is_general(lesson: Lesson) -> bool:
    is_wide = lesson.recall.portable or lesson.scope is not Scope.PROJECT
    return is_wide and lesson.kind is not Kind.USER_CORRECTION and not lesson.from_team


def _messages(
    db: sqlite3.Connection, lesson: Lesson, sessions: list[live_sessions.Session], now: float
) -> list[Message]:
    # Imported here to avoid a cycle: `new_lessons` publishes, and so imports this module.
    from twiceshy.engine.decisions.new_lessons import COMMAND_LINE

    seen = [one for one in evidence.of_lesson(db, lesson.id) if one.host != IMPORTED]
    origins = [(one.host, one.session) for one in seen if one.host != COMMAND_LINE]
    origin, know = origins[-1] if origins else ("", ""), {session for _, session in origins}
    return [
        Message(one.id, lesson.id, now, False, *origin)
        for one in sessions
        if seen and one.id not in know and live_sessions.belongs(db, lesson, one)
    ]
