"""Recording the model's answers as evidence. They can word, propose or retire a candidate only."""

import sqlite3
from collections import Counter
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from twiceshy.app.deep import checks
from twiceshy.app.deep.material import Candidate, Piece
from twiceshy.app.deep.questions import MOST_RULES, Answer
from twiceshy.core.config import Config
from twiceshy.core.lessons import Finding, Kind, Saying, Status, Verdict
from twiceshy.detect.sighting import seen_in
from twiceshy.learning.speech import grammar, reach
from twiceshy.learning.speech.hearing import Heard
from twiceshy.learning.speech.listening import MAX_SAID
from twiceshy.memory import sayings
from twiceshy.memory.filing import Filer
from twiceshy.memory.weighing import REPEATED
from twiceshy.store import evidence, lessons, usage
from twiceshy.store.database import savepoint, transaction

FIRST_PART = 1_000_000  # beyond the places that the ordinary pass gives to a message's findings


class Recorder:
    def __init__(
        self, db: sqlite3.Connection, config: Config, redact: Callable[[str], str]
    ) -> None:
        self._db = db
        self._config = config
        self._redact = redact
        self.proposed: dict[str, None] = {}
        self.retired = 0
        self.discarded = 0  # answers that were missing or failed a check, and refused wordings

    def judged(self, batch: Sequence[Candidate], answers: Sequence[Answer | None]) -> None:
        given = Counter(str(answer.id) for answer in answers if answer)
        by_id = {str(one.id): one for one in answers if one and given[str(one.id)] == 1}
        with transaction(self._db):
            for number, candidate in enumerate(batch, start=1):
                answer = by_id.get(str(number))
                if answer and answer.verdict == "unsure":
                    usage.close(self._db, candidate.key)
                elif answer and checks.is_quoted(answer.quote, candidate.text):
                    usage.close(self._db, candidate.key)
                    self._judge(candidate, answer)
                else:
                    usage.count_try(self._db, candidate.key)
                    self.discarded += 1

    def _judge(self, candidate: Candidate, answer: Answer) -> None:
        db, asked = self._db, candidate.finding
        lesson = lessons.get(db, evidence.lesson_of_mistake(db, asked.mistake, asked.project) or "")
        if lesson is None or lesson.status is not Status.CANDIDATE or asked.said is None:
            return  # a pass or the user came first
        filer = Filer(db, self._config)
        if answer.verdict == "lasting":
            wording = self._wording(answer, candidate.text)
            said = replace(asked.said, verdict=Verdict.LASTING, wording=wording)
            # A correction is about one task, and the model has just said that this is not.
            kind = Kind.PREFERENCE if asked.kind is Kind.USER_CORRECTION else asked.kind
            self.proposed[filer.file(replace(asked, kind=kind, said=said))] = None
        elif lesson.sessions < REPEATED:  # what the user keeps saying outweighs a model's view
            for finding, said in sayings.sightings(evidence.of_lesson(db, lesson.id)):
                if not said.by_agent:
                    filer.file(replace(finding, said=replace(said, verdict=Verdict.PASSING)))
        filer.rewrite()
        self.retired += (lessons.get(db, lesson.id) or lesson).status is Status.RETIRED

    def found(self, piece: Piece, answers: Sequence[Answer | None]) -> None:
        rules: dict[int, Answer] = {}
        for answer in answers:
            if answer and answer.verdict != "lasting":
                continue
            place = _place(piece, answer) if answer and str(answer.id) == "1" else None
            if answer and place is not None and len(rules) < MOST_RULES:
                rules.setdefault(place, answer)
            else:
                self.discarded += 1
        with transaction(self._db):
            usage.close(self._db, piece.key)
            for place, answer in rules.items():
                if not self._was_heard(piece, piece.sentences[place]):
                    self._add(self._finding(piece, place, answer))

    def _was_heard(self, piece: Piece, sentence: str) -> bool:
        """Then it is a lesson already, and one message must not count twice."""
        findings = evidence.of_call(self._db, piece.prompt.origin.host, piece.prompt.id)
        return any(
            checks.is_quoted(said.text, sentence) or checks.is_quoted(sentence, said.text)
            for _, said in sayings.sightings(findings)
        )

    def _finding(self, piece: Piece, place: int, answer: Answer) -> Finding:
        # The whole sentence is kept, since a quote can leave out a "never" or an "unless".
        prompt, text = piece.prompt, piece.sentences[place]
        scope, domain = reach.of(Heard(Kind.PREFERENCE, text))
        wording = self._wording(answer, text)
        return Finding(
            kind=Kind.PREFERENCE,
            **seen_in(prompt, piece.project),
            part=FIRST_PART + place,
            mistake=sayings.key(text),
            said=Saying(
                text=text, scope=scope, domain=domain, verdict=Verdict.LASTING, wording=wording
            ),
        )

    def _add(self, finding: Finding) -> None:
        db, filer = self._db, Filer(self._db, self._config)
        with savepoint(db) as take_back:
            id = filer.file(finding)
            known = lessons.get(db, id)
            if known and known.status is not Status.CANDIDATE:
                take_back()  # a new sighting could bring a retired rule back
            else:
                filer.rewrite()
                self.proposed[id] = None

    def _wording(self, answer: Answer, said: str) -> str:
        """Without one, the user is asked about their own words."""
        wording = checks.wording(answer.wording or "", answer.quote, said, self._redact)
        self.discarded += bool(answer.wording) and not wording
        return wording


def _place(piece: Piece, answer: Answer) -> int | None:
    for place, text in piece.sentences.items():
        if checks.is_quoted(answer.quote, text):
            is_for_now = grammar.FOR_NOW.search(grammar.folded(text))
            return None if is_for_now or len(text) > MAX_SAID else place
    return None
