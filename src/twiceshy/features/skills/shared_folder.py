"""Where each skill's lessons are kept, and the lock that other tools take there too."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from twiceshy.core.errors import TwiceshyError, reason
from twiceshy.core.language import tr
from twiceshy.hook.skill_reads import is_name

FILE, LOCK = "lessons-learned.md", "lessons-learned.lock"
STALE_SECONDS = 120
WAIT_SECONDS = 3.0


class BusyError(TwiceshyError):
    """Another tool holds the lock."""


def root(*, usual: bool = False) -> Path:
    moved = Path("" if usual else os.environ.get("XDG_STATE_HOME", ""))
    return (moved if moved.is_absolute() else Path.home() / ".local/state") / "openclaw-skills"


def file_of(skill: str) -> Path:
    return root() / skill / FILE


def files(*, usual: bool = False) -> list[Path]:
    with suppress(OSError):
        folders = sorted(one for one in root(usual=usual).iterdir() if is_name(one.name))
        return [one / FILE for one in folders if os.path.isfile(one / FILE)]
    return []


@contextmanager
def locked(file: Path) -> Iterator[None]:
    lock, deadline = file.with_name(LOCK), time.monotonic() + WAIT_SECONDS
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        while not _take(lock):
            if time.monotonic() > deadline:
                raise BusyError(
                    tr(
                        f"Another tool holds {lock}. Try again: a lock that is "
                        f"{STALE_SECONDS} seconds old is taken over.",
                        f"另一个工具正持有 {lock}。请重试：锁在 {STALE_SECONDS} 秒后失效。",
                    )
                )
            time.sleep(0.05)
    except OSError as error:
        raise TwiceshyError(
            tr(
                f"{lock} cannot be made: {error.strerror}. Check that folder's permissions.",
                f"无法创建 {lock}：{reason(error)}。请检查所在文件夹的权限。",
            )
        ) from error
    try:
        yield
    finally:
        with suppress(OSError):
            lock.rmdir()


def _take(lock: Path) -> bool:
    """Try once to take the lock, and clear it for the next try if it is stale.

    Our lock folder stays empty, so that any tool can remove it when it has gone stale.
    """
    with suppress(FileExistsError):
        lock.mkdir()
        return True
    with suppress(FileNotFoundError):
        if _is_stale(lock):
            _clear(lock)
    return False


def _is_stale(lock: Path) -> bool:
    return abs(time.time() - lock.lstat().st_mtime) > STALE_SECONDS  # a clock can be put back


def _clear(lock: Path) -> None:
    import shutil

    aside = lock.rename(lock.with_name(f"{LOCK}.{os.getpid()}.stale"))
    if not _is_stale(aside):  # another tool cleared it first, and this is its new one
        aside.rename(lock)
    elif aside.is_dir() and not aside.is_symlink():
        shutil.rmtree(aside)
    else:
        aside.unlink()
