"""What the model may be shown: candidates, and long messages read again from the transcripts."""

import sqlite3
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from twiceshy.app.deep.questions import DATA_TOKENS
from twiceshy.app.home import Home
from twiceshy.app.passes import hook_log
from twiceshy.app.passes.sources import Source
from twiceshy.core.config import Config
from twiceshy.core.events import Prompt
from twiceshy.core.lessons import Finding, Kind, Lesson, Status
from twiceshy.core.text import tokens
from twiceshy.detect import detectors
from twiceshy.detect.screening import Screen
from twiceshy.hook.project import is_excluded
from twiceshy.hosts import HOSTS
from twiceshy.hosts.transcripts import BATCH_SIZE, Place
from twiceshy.learning.speech.clauses import sentences
from twiceshy.learning.speech.hearing import LONG
from twiceshy.learning.speech.listening import MAX_MESSAGE
from twiceshy.learning.speech.own_words import own_words
from twiceshy.memory import sayings
from twiceshy.memory.projects import Resolver, exclusions
from twiceshy.safety import threats
from twiceshy.safety.private import is_private
from twiceshy.store import evidence, history, lessons, projects, usage

JUDGED = (Kind.PREFERENCE, Kind.BETTER_APPROACH, Kind.USER_CORRECTION)  # likeliest rule first


class Candidate(NamedTuple):
    key: int
    finding: Finding  # whose words the lesson is told in
    text: str


class Piece(NamedTuple):
    """As much of a long message as one call takes."""

    key: int
    prompt: Prompt
    project: str
    sentences: dict[int, str]  # by their place in the message

    @property
    def text(self) -> str:
        return "\n".join(self.sentences.values())


class Material:
    def __init__(self, home: Home, db: sqlite3.Connection, config: Config) -> None:
        self._db = db
        self._is_off = hook_log.off_switch(home)
        self._detectors = detectors.load(config, home.folder)
        self._excluded = exclusions(config.exclude_projects)
        screen = Screen(config.redact_patterns)
        self._projects = Resolver(db, config.exclude_projects, screen.folder)
        self._folder_of = cache(self._session_folder)
        self.redact = screen.text

    def candidates(self) -> list[Candidate]:
        """Those not yet judged, best first."""
        waiting = lessons.every(self._db, Status.CANDIDATE)
        said = sorted((one for one in waiting if one.is_said and one.kind in JUDGED), key=_promise)
        return list(filter(None, map(self._candidate, said)))

    def _candidate(self, lesson: Lesson) -> Candidate | None:
        key = history.event_key("candidate", lesson.id)
        if not usage.is_open(self._db, key):
            return None
        seen = sayings.sightings(evidence.of_lesson(self._db, lesson.id, sayings.MAX_FINDINGS))
        if any(said.verdict or said.by_agent or finding.threats for finding, said in seen):
            return None
        # The user's privacy settings may have grown since it was stored.
        for finding, said in sorted(seen, key=lambda one: one[1].text != lesson.text.en):
            text = self.redact(said.text)
            if self._may_send(finding.kind, text) and not self._is_withheld(finding):
                return Candidate(key, finding, text)
        return None

    def _may_send(self, kind: Kind, text: str) -> bool:
        return self._detectors.allow(kind, text) and not (is_private(text) or threats.scan(text))

    def _is_withheld(self, finding: Finding) -> bool:
        if self._is_off(finding.session):
            return True
        if not self._excluded:
            return False
        project = projects.every(self._db).get(finding.project)
        root = str(Path(project.root).expanduser()) if project and project.root else ""
        folders = [one for one in (root, self._folder_of(finding.session)) if one]
        return not folders or any(is_excluded(one, self._excluded) for one in folders)

    def _session_folder(self, session: str) -> str:
        """Empty once its transcript is gone."""
        for path, host in history.transcripts_of(self._db, session):
            try:
                events = next(HOSTS[host].transcripts.batches(Path(path), Place())).events
            except OSError:
                continue
            if events:
                return str(Path(events[0].origin.folder).resolve())
        return ""

    def pieces(self, sources: Sequence[Source]) -> Iterator[Piece]:
        """Newest transcript first. A bookmark passes a piece only once that is settled."""
        if Kind.USER_CORRECTION in self._detectors.off:
            return
        marks = (history.bookmark(self._db, str(path)) for path in dict(sources))
        offered: set[int] = set()
        for read in sorted(marks, key=lambda mark: -mark.modified):
            mark = usage.bookmark(self._db, read.path)
            if read.host in HOSTS and (mark.size, mark.modified) != (read.size, read.modified):
                try:
                    yield from self._pieces_in(read, mark.place, offered)
                except OSError:
                    continue  # deleted by its host, or the ordinary pass has warned of it

    def _pieces_in(self, read: history.Bookmark, at: bytes, offered: set[int]) -> Iterator[Piece]:
        try:
            place = msgspec.msgpack.decode(at, type=Place)
        except msgspec.DecodeError:  # never read
            place = Place()
        is_settled = True
        for batch in HOSTS[read.host].transcripts.batches(Path(read.path), place):
            prompts = [event for event in batch.events if isinstance(event, Prompt)]
            for piece in (one for prompt in reversed(prompts) for one in self._cut(prompt)):
                if piece.key not in offered and usage.is_open(self._db, piece.key):
                    offered.add(piece.key)
                    yield piece
                is_settled = is_settled and not usage.is_open(self._db, piece.key)
            if is_settled:
                size = read.size if batch.size < BATCH_SIZE else 0
                mark = usage.Bookmark(size, read.modified, msgspec.msgpack.encode(batch.place))
                usage.save_bookmark(self._db, read.path, mark)

    def _cut(self, prompt: Prompt) -> Iterator[Piece]:
        origin = prompt.origin
        if prompt.headless or not LONG < len(prompt.text) <= MAX_MESSAGE:
            return
        was_withheld = history.seen_among(self._db, [history.withheld_key(origin.host, prompt.id)])
        if was_withheld or self._is_off(origin.session):
            return
        project = self._projects.of(origin, origin.folder)
        spoken = own_words(self.redact(prompt.text))
        if not project or len(spoken) <= LONG or threats.HIDDEN in threats.scan(prompt.text):
            return
        groups: list[dict[int, str]] = []
        room = 0
        for place, clauses in enumerate(sentences(spoken)):
            text = " ".join("".join(clauses).split())
            if self._may_send(Kind.PREFERENCE, text):
                if tokens(text) > room:
                    groups.append({})
                    room = DATA_TOKENS
                groups[-1][place] = text
                room -= tokens(text)
        for group in groups:
            # By its words, so that a fork or a template used every day is asked about once.
            key = history.event_key("piece", " ".join([project, *group.values()]))
            yield Piece(key, prompt, project, group)


def _promise(lesson: Lesson) -> tuple[float, ...]:
    return -lesson.sessions, JUDGED.index(lesson.kind), -lesson.count, -lesson.last_seen
