"""Learning because the user asked."""

from collections.abc import Callable, Sequence
from contextlib import closing

from twiceshy.app import background, learning_pass
from twiceshy.app.home import Home
from twiceshy.app.learning_pass import Progress, Report
from twiceshy.app.sources import Source
from twiceshy.store.database import scratch_copy


def learn(
    home: Home,
    sources: Sequence[Source],
    progress: Progress | None = None,
    on_wait: Callable[[], None] | None = None,
) -> Report:
    with background.turn(home, on_wait), home.store() as db:
        return learning_pass.run(home, db, sources, progress)


def rehearse(home: Home, sources: Sequence[Source], progress: Progress | None = None) -> Report:
    """What `learn` would report, worked out on a copy of the store."""
    with home.store(create=False) as db, closing(scratch_copy(db)) as copy:
        return learning_pass.read(home, copy, sources, progress)
