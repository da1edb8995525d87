"""What each session is to be given at its next prompt, and from where. `hook.inbox` reads it."""

import re
import sqlite3
from collections import defaultdict

from twiceshy.core.language import tr
from twiceshy.core.lessons import Status
from twiceshy.core.text import tokens
from twiceshy.hook import inbox
from twiceshy.hosts.discovery import title_of
from twiceshy.lessons import brief
from twiceshy.store import lessons, messages
from twiceshy.store.messages import Message

MOST = 20  # for one session; the oldest give way


def entries(db: sqlite3.Connection) -> dict[str, list[inbox.Message]]:
    found: dict[str, list[inbox.Message]] = defaultdict(list)
    for message in messages.every(db):
        lesson = lessons.get(db, message.lesson)
        if lesson and lesson.status is Status.ACTIVE:
            text = f"[twiceshy {lesson.id}{_origin(message)}] {brief.told(lesson)}"
            entry = (message.receipt, lesson.id, text, tokens(text), bool(message.was_sent))
            found[f"inbox:{message.session}"].append(entry)
    return {key: queued[-MOST:] for key, queued in found.items()}


def short_id(session: str) -> str:
    """Shorten a long session id to its end, since ids made from the time begin alike."""
    plain = re.sub(r"[^A-Za-z0-9._:-]", "-", session)
    return plain if len(plain) <= 24 else plain[-8:]


def _origin(message: Message) -> str:
    """Return the phrase that says where a message came from.

    No project is named: the agent that reads this may work for another client.
    """
    host = title_of(message.from_host)
    session = short_id(message.from_session.removeprefix(f"{message.from_host}:"))
    if message.was_sent and host:
        return tr(f", sent by an agent in {host}", f"，由 {host} 中的智能体发来")
    if message.was_sent:
        return tr(", sent by the user", "，由用户发来")
    if not host:
        return tr(", just added by the user", "，用户刚刚添加")
    return tr(f", learned in {host} session {session}", f"，学自 {host} 会话 {session}")
