"""Running learning passes one at a time. Run as a module, it is the pass that a hook starts."""

import gc
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import Context
from pathlib import Path

from filelock import Timeout

from twiceshy.core.language import tr
from twiceshy.core.lessons import Lesson, Status
from twiceshy.core.text import counted, shorten
from twiceshy.engine import data_folder, faults, feature, notices
from twiceshy.engine.home import Home
from twiceshy.engine.passes import hook_log


@contextmanager
def turn(home: Home, on_wait: Callable[[], None] | None = None) -> Iterator[None]:
    """Hold the pass lock, waiting for it if need be; then learn what hooks logged meanwhile."""
    home.make()
    lock = home.lock("pass")
    if lock.is_locked:  # by the pass that is carrying out an answer from chat
        yield
        return
    try:
        lock.acquire(timeout=1)
    except Timeout:
        if on_wait:
            on_wait()
        lock.acquire()
    try:
        noted = hook_log.length(home)
        yield
    finally:
        lock.release()
    if hook_log.length(home) != noted:
        Context().run(catch_up, home)  # what it learns is no part of the user's command


def catch_up(home: Home) -> None:
    """Learn from the transcripts that hooks have named, unless another pass is running."""
    noted = None
    # The log is looked at again after unlocking, so that no wake-up is lost.
    while noted != hook_log.length(home):
        try:
            with home.lock("pass").acquire(timeout=0), home.store() as db:
                from twiceshy.engine.passes import learning_pass

                noted = hook_log.length(home)
                announce(home, learning_pass.run(home, db, []).learned)
                notices.mention_proposals(home, db)
        except Timeout:
            return


def announce(home: Home, learned: Sequence[Lesson]) -> None:
    """Leave the user a line about new lessons, for their next prompt."""
    if not learned or not home.load_config().config.notices:
        return
    active = [lesson for lesson in learned if lesson.status is Status.ACTIVE]
    if active:
        active.sort(key=lambda lesson: lesson.claim is None)  # what the user said is named first
        id, text, more = active[-1].id, shorten(str(active[-1].text), 160), len(learned) - 1
        line = tr(f"twiceshy learned [{id}]: {text}", f"twiceshy 学到了 [{id}]：{text}")
        if more:
            line = tr(
                f"twiceshy learned [{id}] and {more} more: {text}",
                f"twiceshy 学到了 [{id}] 等 {len(learned)} 条经验：{text}",
            )
    else:
        line = tr(
            f"twiceshy is holding {counted(len(learned), 'lesson')} for you: `twiceshy review`",
            f"twiceshy 暂扣了 {len(learned):,} 条经验，等你审核：`twiceshy review`",
        )
    notices.news(home, line)


def run(home: Home) -> None:
    """Run the background work that follows an agent's turn: learning, then each feature's own."""
    gc.set_threshold(100_000)  # it is short-lived, and nearly all that it loads stays in use
    try:
        if sys.platform != "win32":
            os.nice(5)
        data_folder.choose_language(home.folder)
        catch_up(home)
        for one in feature.every():
            if one.after_background_pass:
                one.after_background_pass(home)
    except Exception as error:  # nobody is watching, so `status` shows it
        faults.record(home, error)


if __name__ == "__main__":
    run(Home(Path(sys.argv[1])))
