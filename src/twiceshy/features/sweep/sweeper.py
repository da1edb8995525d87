"""The sweep: a model reads what the user typed, across sessions, and says what should last.

An agent answers it in two commands, or the user's model in one. While twiceshy waits for that
model, it holds neither the pass's lock nor a transaction.
"""

import math
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec
from filelock import Timeout

from twiceshy.core.config import Config
from twiceshy.core.language import tr
from twiceshy.core.text import counted, tokens
from twiceshy.engine import model_budget
from twiceshy.engine.actor import USER, actor
from twiceshy.engine.home import Home
from twiceshy.engine.passes import learning_pass, manual_pass
from twiceshy.engine.passes.learning_pass import Progress
from twiceshy.engine.passes.sources import Source
from twiceshy.engine.publish import publish
from twiceshy.engine.reports.views import Json
from twiceshy.features.sweep import queries, questions
from twiceshy.features.sweep.batches import EARLIER_TOKENS, LESSONS_SHARE, Batch, next_batch
from twiceshy.features.sweep.findings import Recorder
from twiceshy.features.sweep.material import Material
from twiceshy.features.sweep.questions import MalformedError
from twiceshy.lessons.projects import project_here
from twiceshy.llm import routes
from twiceshy.llm.base import ANSWER_TOKENS, CutOffError, Model, ModelError
from twiceshy.store.database import transaction


class Size(NamedTuple):
    """The tokens of data in one call, and the most for its answer."""

    data: int
    answer: int


SMALL = Size(2_000, 1_200)  # with the instructions, this fits Ollama's default context of 4,096
LARGE = Size(10_000, ANSWER_TOKENS)
LEAST_TOKENS = 500  # if the answer to so little is cut off, asking less will not help
AGENT_TOKENS = 6_000  # hosts cut a command's output short at about 10,000 tokens
FILE_TOKENS = 24_000
_NO_PROJECT = "-"  # a repository of which nothing has been read


class Reading(NamedTuple):
    """The transcripts that the ordinary pass reads first."""

    sources: Sequence[Source]
    is_named: bool  # by the user, so the sweep keeps to them
    progress: Progress | None = None
    on_wait: Callable[[], None] | None = None


def learn(
    home: Home, reading: Reading, on_call: Callable[[int], None], *, dry_run: bool = False
) -> Json:
    """Run the ordinary pass, then sweep with the user's model. Its part is under `deep`."""
    config = home.load_config().config
    model = routes.chosen(config)
    with _after_pass(home, config, reading, dry_run=dry_run) as (db, material, report):
        if dry_run:
            return report | {"deep": _rehearse(db, material, model)}
        deep, trouble = with_model(home, db, config, model, material, on_call)
        report["warnings"] += [trouble] if trouble else []
        return report | {"deep": deep}


def give_batch(home: Home, reading: Reading, *, dry_run: bool = False) -> Json:
    """Run the ordinary pass, and return the next batch for a model of the caller's to answer."""
    config = home.load_config().config
    with _after_pass(home, config, reading, dry_run=dry_run) as (db, material, report):
        material.queue_new()
        batch = next_batch(db, material, FILE_TOKENS if actor() == USER else AGENT_TOKENS)
        with transaction(db):
            queries.mark_given(db, batch.numbers, material.project)
        return {
            "instructions": questions.FOR_A_FILE,
            **batch.data(),
            "remaining": len(material.unread()) - len(batch.numbers),
            "warnings": report["warnings"],
        }


def take_answers(home: Home, text: str, *, dry_run: bool = False) -> Json:
    """File the answers to the last batch. It stays open if any of them cannot be parsed."""
    config, answers = home.load_config().config, questions.from_file(text, questions.Answer)
    with home.rehearsal() if dry_run else home.store() as db:
        material = Material(home, db, config, _own_project(db))
        recorder = Recorder(db, config, material, only_propose=False)
        malformed = [number for number, one in enumerate(answers, start=1) if one is None]
        recorder.record(answers, [] if malformed else queries.given(db, material.project))
        if not dry_run:
            publish(home, db)
        return recorder.report() | {"malformed": malformed, "remaining": len(material.unread())}


def with_model(
    home: Home,
    db: sqlite3.Connection,
    config: Config,
    model: Model,
    material: Material,
    on_call: Callable[[int], None] = lambda _: None,
) -> tuple[Json, str]:
    """Sweep until all is read or a call fails. Returns the report, and the one warning if any."""
    run = _Run(db, config, model, material, on_call)
    trouble, finished = "", False
    try:
        # Two sweeps at once would ask everything twice, and could pass a cap together.
        with home.lock("deep").acquire(timeout=0):
            run.read_all()
        finished = True
    except ModelError as error:
        trouble = tr(f"{error} What was learned so far is kept.", f"{error}已学到的内容不受影响。")
    except Timeout:
        trouble = tr(
            "Another sweep is running, so this one did not ask the model.",
            "另一次梳理正在进行，所以这次没有询问模型。",
        )
    publish(home, db)
    report = run.recorder.report()
    del report["refused"]  # by their places in answers that the user never sees
    if (discarded := report["discarded"]) and not trouble:
        trouble = tr(
            f"Not used, for failing the checks: {counted(discarded, 'answer')} from the model.",
            f"模型有 {discarded:,} 条回答未通过检查，没有采用。",
        )
    return report | {
        "destination": model.destination,
        "finished": finished,
        "messages": run.messages,
        "failures": run.failures,
        "usage": model_budget.status(home, db),
    }, trouble


class _Run:
    def __init__(
        self,
        db: sqlite3.Connection,
        config: Config,
        model: Model,
        material: Material,
        on_call: Callable[[int], None],
    ) -> None:
        self._db = db
        self._config = config
        self._model = model
        self._material = material
        self._on_call = on_call
        self._calls = 0
        self.recorder = Recorder(db, config, material, only_propose=not model.is_known_capable)
        self.messages = self.failures = 0

    def read_all(self) -> None:
        """Raises ModelError at the first fault, since the next call would end alike."""
        db, room = self._db, _size(self._model).data
        self._material.queue_new()
        while (batch := next_batch(db, self._material, room)).numbers:
            try:
                answers = questions.shaped(self._ask(batch), questions.Answer)
                if answers and not any(answers):
                    raise questions.malformed()
            except (CutOffError, MalformedError) as error:
                if (
                    isinstance(error, CutOffError)
                    and len(batch.numbers) > 1
                    and room > LEAST_TOKENS
                ):
                    room = min(tokens(_encoded(batch)), room) // 2  # so that the answer is shorter
                    continue
                queries.count_fault(db, batch.numbers)
                raise
            self.recorder.record(answers, batch.numbers)
            self.messages += batch.new_messages
            self.failures += len(batch.failures)

    def _ask(self, batch: Batch) -> str:
        self._calls += 1
        self._on_call(self._calls)
        return model_budget.ask(
            self._db,
            self._config,
            self._model,
            questions.FOR_A_MODEL,
            _encoded(batch),
            schema=questions.SCHEMA,
            answer_tokens=_size(self._model).answer,
        )


@contextmanager
def _after_pass(
    home: Home, config: Config, reading: Reading, *, dry_run: bool
) -> Iterator[tuple[sqlite3.Connection, Material, Json]]:
    sources, is_named, progress, on_wait = reading
    paths = [source.path for source in sources] if is_named else None
    report = {} if dry_run else manual_pass.learn(home, sources, progress, on_wait)
    with home.rehearsal() if dry_run else home.store() as db:
        if dry_run:
            report = manual_pass.shown(db, learning_pass.read(home, db, sources, progress))
        yield db, Material(home, db, config, _own_project(db), paths), report


def _own_project(db: sqlite3.Connection) -> str | None:
    """Return the one project that an agent's sweep may read; None for the user, who reads all."""
    return None if actor() == USER else project_here(db, Path.cwd()) or _NO_PROJECT


def _rehearse(db: sqlite3.Connection, material: Material, model: Model) -> Json:
    material.queue_new()
    batches = []
    while (batch := next_batch(db, material, _size(model).data)).numbers:
        batches.append(batch)
        queries.mark_read(db, batch.numbers)
    texts = (
        text
        for batch in batches
        for text in (
            *(message.text for _, message in batch.messages),
            *(f"{one['command']}\n{one['error']}" for one in batch.failures),
            *(one["text"] for one in batch.lessons),
        )
    )
    return {
        "destination": model.destination,
        "messages": sum(batch.new_messages for batch in batches),
        "failures": sum(len(batch.failures) for batch in batches),
        "calls": len(batches),
        "tokens": sum(tokens(questions.FOR_A_MODEL + _encoded(batch)) for batch in batches),
        "would_send": list(dict.fromkeys(texts)) if actor() == USER else [],
    }


def estimate(messages: int, model: Model) -> int:
    """Return about how many tokens a sweep sends, given those of its messages."""
    room = int(_size(model).data * (1 - LESSONS_SHARE))
    calls = math.ceil(messages / room)
    earlier = min(EARLIER_TOKENS, calls * room - messages) if calls > 1 else 0
    return messages + earlier + calls * tokens(questions.FOR_A_MODEL)


def _size(model: Model) -> Size:
    return LARGE if model.is_known_capable else SMALL


def _encoded(batch: Batch) -> str:
    return msgspec.json.encode(batch.data()).decode()
