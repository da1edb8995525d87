"""A lesson that somebody states in so many words."""

import hashlib
import sqlite3
import time
import uuid

from msgspec.structs import replace

from twiceshy.core.language import Wording
from twiceshy.core.lessons import Cue, Decision, Finding, Kind, Lesson, Recall, Scope, Status, Tier
from twiceshy.hook.words import is_chinese, words
from twiceshy.memory.filing import new_id
from twiceshy.safety import threats
from twiceshy.store import evidence, history, lessons

COMMAND_LINE = "cli"  # stands for the host in the evidence
_EMPTY_WORDS = frozenset(
    "about after all also always and any are before but can don does every first for from have "
    "here instead into its just make must never not now only please prefer run should sure than "
    "that the then there this use using when with you your "
    "不要 以后 必须 一定 总是 使用 记住 请用".split()
)


def remember(
    db: sqlite3.Connection,
    text: str,
    injected: tuple[str, ...],
    project: str,
    scope: Scope,
    *,
    by_user: bool,
) -> Lesson:
    """`text` is redacted, and `injected` is what the threat scan found before that."""
    text, now = threats.defuse(text), time.time()
    where = project if scope is Scope.PROJECT else ""
    finding = Finding(
        kind=Kind.PREFERENCE,
        host=COMMAND_LINE,
        session=COMMAND_LINE,
        call_id=uuid.uuid4().hex,
        at=now,
        project=where,
        mistake="said " + hashlib.sha256(text.casefold().strip(" .。").encode()).hexdigest()[:16],
    )
    before = lessons.get(db, evidence.lesson_of_mistake(db, finding.mistake, where) or "")
    lesson = before or Lesson(
        id=new_id(db, finding),
        kind=finding.kind,
        status=Status.CANDIDATE,
        reason=Wording(
            "an agent recorded it, and you have not accepted it yet", "它由智能体记录，你还没有接受"
        ),
        scope=scope,
        text=Wording(text),
        projects=(project,) if where else (),
        recall=Recall(cue=_cue(text)),
        count=0,
        first_seen=now,
        last_seen=now,
    )
    if injected and lesson.decision is Decision.NONE:
        lesson = replace(lesson, status=Status.HELD, reason=threats.suspicion(injected))
        history.log_safety(db, "held", dict.fromkeys(injected, 1))
    elif by_user:
        lesson = accepted(lesson)
    lesson = replace(lesson, count=lesson.count + 1, last_seen=now)
    evidence.put(db, finding, lesson.id, "")
    lessons.save(db, lesson)
    return lesson


def accepted(lesson: Lesson) -> Lesson:
    tier = Tier.HOT if lesson.kind is Kind.PREFERENCE else lesson.tier
    return replace(
        lesson, status=Status.ACTIVE, tier=tier, decision=Decision.ACCEPTED, reason=Wording()
    )


def rejected(lesson: Lesson) -> Lesson:
    reason = Wording("you rejected it", "你拒绝了它")
    return replace(lesson, status=Status.REJECTED, decision=Decision.REJECTED, reason=reason)


def _cue(text: str) -> Cue | None:
    """A prompt is clearly about a rule when it shares several of the rule's telling words."""
    telling = [
        word
        for word in dict.fromkeys(words(text))
        if word not in _EMPTY_WORDS and len(word) > (1 if is_chinese(word[0]) else 2)
    ][:24]
    return Cue(tuple(telling), 2 if len(telling) <= 6 else 3) if len(telling) > 1 else None
