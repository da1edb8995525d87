"""What a sweep may read: the user's typed messages, and recurring failures that have no fix.

The store keeps no message. Each is read again from its transcript whenever it is needed, under the
privacy settings of that moment.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from twiceshy.core.config import Config
from twiceshy.core.events import Prompt
from twiceshy.core.lessons import Finding, Kind, Status
from twiceshy.core.text import tokens
from twiceshy.detect import detectors
from twiceshy.detect.notes import check, quotations
from twiceshy.detect.notes.check import MAX_MESSAGE, Checked, Redact, Result
from twiceshy.detect.notes.quotations import MAX_TYPED, TYPED_EDGE
from twiceshy.detect.safety_gate import Screen
from twiceshy.detect.speech import stance
from twiceshy.detect.speech.answers import answer_in
from twiceshy.detect.speech.clauses import sentences
from twiceshy.detect.speech.own_words import own_words
from twiceshy.engine.forget import tombstone_file
from twiceshy.engine.home import Home
from twiceshy.engine.passes import hook_log
from twiceshy.features.sweep import queries
from twiceshy.features.sweep.queries import Item
from twiceshy.hosts import HOSTS
from twiceshy.hosts.transcripts import BATCH_SIZE, Place
from twiceshy.lessons.excluded import Exclusion, stopped_lessons
from twiceshy.lessons.projects import Resolver
from twiceshy.safety import threats
from twiceshy.safety.private import is_private
from twiceshy.store import evidence, history, lessons, projects, usage
from twiceshy.store.database import get_meta, transaction

MESSAGE_TOKENS = 900  # of a longer message, only the two ends are shown
TEMPLATE_BYTES = 240  # of letters; a shorter message that is typed again and again may be a habit
MOST_TRIES = 5  # sentences that a text without a quotation is checked against
RECURRING = 3  # sessions
FRAME_TOKENS = 10  # the JSON around each text


class Message(NamedTuple):
    prompt: Prompt
    project: str
    text: str  # as a model sees it


class TypedMessages:
    """Reads from transcripts what a person typed, leaving out all that the user keeps from us."""

    def __init__(self, home: Home, db: sqlite3.Connection, config: Config) -> None:
        self._db = db
        self._is_off = hook_log.off_switch(home)
        self._forgotten = tombstone_file.load(home, db)
        self._detectors = detectors.load(config, home.folder)
        screen = Screen(config.redact_patterns, get_meta(db, "store"))
        self._prompts: dict[str, dict[int, Prompt]] = {}
        self.unreadable: set[str] = set()  # transcripts that are still there, for another try
        self.projects = Resolver(db, config.exclude_projects, screen.folder)
        self.exclusion = Exclusion(config.exclude_projects)
        self.redact = screen.said
        self.is_switched_off = Kind.USER_CORRECTION in self._detectors.off

    def prompts(self, path: str) -> dict[int, Prompt]:
        """Return the prompts of a transcript that a pass has read, by their keys."""
        if path not in self._prompts:
            batches = self.read(path, history.bookmark(self._db, path).host, Place())
            self._prompts[path] = {key_of(one): one for some, *_ in batches for one in some}
        return self._prompts[path]

    def read(self, path: str, host: str, at: Place) -> Iterator[tuple[list[Prompt], Place, bool]]:
        """Yield a transcript's prompts in parts, each with the place after it and if it is last."""
        try:
            for batch in HOSTS[host].transcripts.batches(Path(path), at) if host in HOSTS else ():
                prompts = [event for event in batch.events if isinstance(event, Prompt)]
                yield prompts, batch.place, batch.size < BATCH_SIZE
        except Exception:  # deleted by its host, or the ordinary pass has warned of it
            if HOSTS[host].transcripts.stamp(Path(path)):
                self.unreadable.add(path)

    def message(self, prompt: Prompt) -> Message | None:
        """Return what a model may see of a prompt, if anything."""
        origin = prompt.origin
        if prompt.headless or origin.agent or len(prompt.text) > MAX_MESSAGE:
            return None
        is_withheld = (
            self._is_off(origin.session)
            or self.exclusion.is_reached_by(prompt)
            or self._forgotten.has_event(origin.host, prompt.id)
            or history.seen_among(self._db, [history.withheld_key(origin.host, prompt.id)])
        )
        if is_withheld or answer_in(prompt.text) or threats.HIDDEN in threats.scan(prompt.text):
            return None
        project = self.projects.of(origin, origin.folder)
        text = self._own_words(prompt.text) if project else ""
        has_words = len(quotations.squeezed(text).encode()) >= quotations.SHORTEST
        return Message(prompt, project, text) if project and has_words else None

    def messages(self, path: str) -> Iterator[Message]:
        return filter(None, map(self.message, self.prompts(path).values()))

    def may_show(self, text: str) -> bool:
        is_allowed = self._detectors.allow(Kind.PREFERENCE, text)
        return is_allowed and not (is_private(text) or threats.scan(text))

    def _own_words(self, raw: str) -> str:
        typed = own_words(self.redact(raw), with_lead_ins=True)
        if not self.may_show(typed):
            said = ("".join(clauses).strip() for clauses in sentences(typed))
            typed = "\n".join(filter(self.may_show, said))
        if len(typed) > MAX_TYPED or (
            len(typed) > 2 * TYPED_EDGE and tokens(typed) > MESSAGE_TOKENS
        ):
            typed = f"{typed[:TYPED_EDGE]}\n…\n{typed[-TYPED_EDGE:]}"
        return typed.strip()


class Material:
    """The sweep's queue, narrowed to one project or to some transcripts if they are given."""

    def __init__(
        self,
        home: Home,
        db: sqlite3.Connection,
        config: Config,
        project: str | None = None,
        paths: Sequence[Path] | None = None,
    ) -> None:
        self._db = db
        self.stopped = stopped_lessons(db, config.exclude_projects)
        self.project = project
        self.typed = TypedMessages(home, db, config)
        paths = [] if self.typed.is_switched_off else paths
        self._paths = None if paths is None else set(map(str, paths))

    def queue_new(self) -> None:
        """Queue what the ordinary pass has read since the last call."""
        for path, _ in history.read_so_far(self._db):
            if self._paths is None or path in self._paths:
                self._queue_transcript(history.bookmark(self._db, path))
        with transaction(self._db):
            queries.skip_templates(self._db)
            for key, (one, _) in self._failures.items():
                size = tokens(one.command + one.symptom) + 2 * FRAME_TOKENS
                queries.add(self._db, key, "", one.project, one.at, size, 0)

    def unread(self) -> list[Item]:
        return list(filter(self.covers, queries.unread(self._db, self.project)))

    def covers(self, item: Item) -> bool:
        return self._paths is None or item.path in self._paths or not item.path

    def message(self, item: Item) -> Message | None:
        prompt = self.typed.prompts(item.path).get(item.key) if item.path else None
        message = self.typed.message(prompt) if prompt else None
        return message if message and self.project in (None, message.project) else None

    def failure(self, item: Item) -> tuple[Finding, int] | None:
        """Return a failure's latest sighting, and in how many sessions it was seen."""
        return self._failures.get(item.key)

    def _queue_transcript(self, read: history.Bookmark) -> None:
        db, mark = self._db, usage.bookmark(self._db, read.path)
        if (mark.size, mark.modified) == (read.size, read.modified):
            return
        place = msgspec.msgpack.decode(mark.place, type=Place) if mark.place else Place()
        for prompts, after, is_last in self.typed.read(read.path, read.host, place):
            messages = list(filter(None, map(self.typed.message, prompts)))
            with transaction(db):
                for prompt, project, text in messages:
                    size, opening = tokens(text) + FRAME_TOKENS, _opening(text)
                    queries.add(db, key_of(prompt), read.path, project, prompt.at, size, opening)
                size, encoded = read.size if is_last else 0, msgspec.msgpack.encode(after)
                usage.save_bookmark(db, read.path, usage.Bookmark(size, read.modified, encoded))

    @cached_property
    def _failures(self) -> dict[int, tuple[Finding, int]]:
        found = {}
        for one in lessons.summaries(self._db):
            is_open = one.status in (Status.CANDIDATE, Status.ACTIVE) and not one.is_said
            lesson = (
                lessons.get(self._db, one.id) if is_open and one.sessions >= RECURRING else None
            )
            if not lesson or lesson.fix:
                continue
            for seen in evidence.of_lesson(self._db, lesson.id, 1):
                command, symptom = map(self.typed.redact, (seen.command, seen.symptom))
                text = f"{command}\n{symptom}"
                is_unsafe = seen.threats or threats.scan(text) or is_private(text)
                if symptom and not is_unsafe and not self._may_be_excluded(seen):
                    seen = msgspec.structs.replace(seen, command=command, symptom=symptom)
                    key = history.event_key("failure", f"{lesson.id} {seen.project}")
                    found[key] = seen, lesson.sessions
        return found

    def _may_be_excluded(self, seen: Finding) -> bool:
        """The user may have excluded a folder since this failure was stored."""
        if not (exclusion := self.typed.exclusion):
            return False
        known = projects.every(self._db).get(seen.project)
        return (
            not (known and known.root) or exclusion.covers(known.root) or exclusion.has_taught(seen)
        )


def closest_support(
    text: str, messages: Iterable[Message], redact: Redact
) -> tuple[Checked, Message] | None:
    """Return the check that a text passes against a typed sentence, for want of a quotation.

    Nobody chose that sentence as its source, so it must hold half of the text's words.
    """
    own = stance.of(text).words
    said = [
        (stance.weight(own & words), message.prompt.at, sentence, message)
        for message in messages
        for sentence, words in _sentences(message.text)
        if 2 * stance.weight(own & words) >= max(stance.weight(own), 1)
    ]
    for *_, sentence, message in sorted(said, key=lambda one: one[:2], reverse=True)[:MOST_TRIES]:
        checked = check.check(text, sentence, [message.prompt], redact)
        if checked.result is Result.ACCEPTED:
            return checked, message
    return None


@lru_cache(maxsize=4096)
def _sentences(text: str) -> list[tuple[str, frozenset[str]]]:
    return [(one, frozenset(stance.of(one).words)) for one in map("".join, sentences(text))]


def key_of(prompt: Prompt) -> int:
    return history.event_key(prompt.origin.host, prompt.id)


def _opening(text: str) -> int:
    """Return a hash of a long message's first words, by which a template is known; else 0."""
    letters = quotations.squeezed(text).encode()
    if len(letters) < TEMPLATE_BYTES:
        return 0
    return history.event_key("opening", letters[: TEMPLATE_BYTES // 2].hex())
