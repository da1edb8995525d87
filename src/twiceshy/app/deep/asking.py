"""`learn --deep`: the ordinary pass, then the user's model on what the rules left in doubt.

While it waits for the model it holds neither the pass's lock nor a transaction.
"""

import sqlite3
from collections.abc import Callable, Iterator, Sequence

from filelock import FileLock, Timeout

from twiceshy.app.actor import USER, actor
from twiceshy.app.deep import budget, questions
from twiceshy.app.deep.filing import Recorder
from twiceshy.app.deep.material import Candidate, Material, Piece
from twiceshy.app.deep.questions import DATA_TOKENS, Answer, MalformedError
from twiceshy.app.home import Home
from twiceshy.app.passes import learning, learning_pass
from twiceshy.app.passes.learning_pass import Progress
from twiceshy.app.passes.sources import Source
from twiceshy.app.publishing import publish
from twiceshy.app.reports import views
from twiceshy.app.reports.views import Json
from twiceshy.core.config import Config
from twiceshy.core.language import tr
from twiceshy.core.text import counted, tokens
from twiceshy.llm import routes
from twiceshy.llm.base import Model, ModelError
from twiceshy.store import lessons, usage

BATCH = 12  # candidates in one call


def learn(
    home: Home,
    sources: Sequence[Source],
    progress: Progress | None = None,
    on_wait: Callable[[], None] | None = None,
    on_call: Callable[[int], None] | None = None,
    *,
    dry_run: bool = False,
) -> Json:
    """The ordinary report, with the model's part under `deep`."""
    config = home.load_config().config
    model = routes.chosen(config)
    if dry_run:
        with home.rehearsal() as db:
            report = learning.shown(db, learning_pass.read(home, db, sources, progress))
            return report | {"deep": _rehearse(Material(home, db, config), model, sources)}
    report = learning.learn(home, sources, progress, on_wait)
    with home.store() as db:
        run = _Run(db, config, model, Material(home, db, config), on_call)
        try:
            # Two runs at once would ask everything twice, and could pass a cap together.
            with FileLock(home.folder / "deep.lock", timeout=0, mode=0o600):
                trouble = run.consult(sources)
        except Timeout:
            trouble = tr(
                "Another `learn --deep` is running, so this one did not ask the model.",
                "另一个 `learn --deep` 正在运行，所以这次没有询问模型。",
            )
        publish(home, db)
        report["warnings"] += [trouble] if trouble else []
        return report | {"deep": run.report() | {"usage": budget.status(home, db)}}


class _Run:
    def __init__(
        self,
        db: sqlite3.Connection,
        config: Config,
        model: Model,
        material: Material,
        on_call: Callable[[int], None] | None,
    ) -> None:
        self._db = db
        self._config = config
        self._model = model
        self._material = material
        self._on_call = on_call
        self._recorder = Recorder(db, config, material.redact)
        self._calls = self._candidates = self._pieces = 0
        self._finished = False

    def consult(self, sources: Sequence[Source]) -> str:
        """Returns the one warning, if any. The first fault ends it, as the next would be alike."""
        try:
            for batch in _batches(self._material.candidates()):
                self._recorder.judged(batch, self._ask(batch, finding_rules=False))
                self._candidates += len(batch)
            for piece in self._material.pieces(sources):
                self._recorder.found(piece, self._ask([piece], finding_rules=True))
                self._pieces += 1
        except ModelError as error:
            return tr(f"{error} What was learned so far is kept.", f"{error}已学到的内容不受影响。")
        self._finished = True
        if discarded := self._recorder.discarded:
            return tr(
                f"{counted(discarded, 'answer')} from the model did not pass the checks, "
                "in whole or in part. What failed was not used.",
                f"模型有 {discarded:,} 条回答全部或部分未通过检查，未通过的内容没有采用。",
            )
        return ""

    def _ask(
        self, items: Sequence[Candidate | Piece], *, finding_rules: bool
    ) -> list[Answer | None]:
        self._calls += 1
        if self._on_call:
            self._on_call(self._calls)
        instructions = questions.instructions(finding_rules=finding_rules)
        data = questions.data([item.text for item in items])
        text = budget.ask(self._db, self._config, self._model, instructions, data)
        try:
            return questions.answers(text)
        except MalformedError:
            for item in items:
                usage.count_try(self._db, item.key)
            raise

    def report(self) -> Json:
        proposed = filter(None, (lessons.get(self._db, id) for id in self._recorder.proposed))
        return {
            "destination": self._model.destination,
            "finished": self._finished,
            "candidates": self._candidates,
            "message_pieces": self._pieces,
            "proposed": views.of_lessons(self._db, proposed),
            "retired": self._recorder.retired,
            "discarded": self._recorder.discarded,
        }


def _rehearse(material: Material, model: Model, sources: Sequence[Source]) -> Json:
    candidates, pieces = material.candidates(), list(material.pieces(sources))
    calls = [([one.text for one in batch], False) for batch in _batches(candidates)]
    calls += [([piece.text], True) for piece in pieces]
    sizes = (
        tokens(questions.instructions(finding_rules=finding) + questions.data(texts))
        for texts, finding in calls
    )
    return {
        "destination": model.destination,
        "candidates": len(candidates),
        "message_pieces": len(pieces),
        "calls": len(calls),
        "tokens": sum(sizes),
        "would_send": [text for texts, _ in calls for text in texts if actor() == USER],
    }


def _batches(candidates: Sequence[Candidate]) -> Iterator[list[Candidate]]:
    batch: list[Candidate] = []
    for candidate in candidates:
        size = sum(tokens(one.text) for one in (*batch, candidate))
        if batch and (len(batch) == BATCH or size > DATA_TOKENS // 2):  # each is quoted back
            yield batch
            batch = []
        batch.append(candidate)
    if batch:
        yield batch
