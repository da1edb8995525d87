"""Opening the store, and changing it all at once or not at all."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import tr
from twiceshy.store.schema import MIGRATIONS

BUSY_SECONDS = 60


def open_store(path: Path) -> sqlite3.Connection:
    """Open the store, making or upgrading it if need be. The caller closes it."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not path.exists():
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
    db = _connect(path)
    try:
        if _version(db, path) < len(MIGRATIONS):
            # Switching to WAL does not wait for other connections the way a write does.
            with FileLock(f"{path}.lock", mode=0o600):
                db.execute("PRAGMA journal_mode = WAL")
                _migrate(db, _version(db, path))
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("PRAGMA secure_delete = FAST")
    except BaseException as error:
        db.close()
        if isinstance(error, sqlite3.Error):
            raise explained(error, path) from error
        raise
    return db


def scratch_store() -> sqlite3.Connection:
    """An empty store that is gone when closed."""
    db = _connect("")
    _migrate(db, 0)
    return db


def scratch_copy(db: sqlite3.Connection) -> sqlite3.Connection:
    copy = _connect("")
    db.backup(copy)
    return copy


def explained(error: sqlite3.Error, path: Path) -> TwiceshyError:
    if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
        return TwiceshyError(
            tr(
                f"The store {path} is damaged ({error}), and was left as it is. Move it aside and "
                "run `twiceshy learn` to rebuild it from the transcripts that remain.",
                f"数据库 {path} 已损坏（{error}），未作改动。请把它移到别处，"
                "再运行 `twiceshy learn`，用现存的会话记录重建。",
            )
        )
    return TwiceshyError(
        tr(
            f"The store {path} could not be used: {error}. Check that the disk has room and the "
            "folder is writable, then try again.",
            f"无法使用数据库 {path}：{error}。请确认磁盘还有空间、文件夹可写，然后重试。",
        )
    )


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    try:
        yield
    except BaseException:
        db.rollback()
        raise
    db.commit()


@contextmanager
def trial(db: sqlite3.Connection) -> Iterator[None]:
    """A transaction that is never kept, to see what it would do."""
    db.execute("BEGIN IMMEDIATE")
    try:
        yield
    finally:
        db.rollback()


def get_meta(db: sqlite3.Connection, key: str) -> str:
    row = db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
    return str(row[0]) if row else ""


def set_meta(db: sqlite3.Connection, key: str, value: str) -> None:
    db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))


def _connect(path: Path | str) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=BUSY_SECONDS, isolation_level=None)
    db.row_factory = sqlite3.Row
    return db


def _version(db: sqlite3.Connection, path: Path) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > len(MIGRATIONS):
        raise TwiceshyError(
            tr(
                f"The store {path} was written by a newer twiceshy, and was left as it is. "
                "Upgrade twiceshy to open it.",
                f"数据库 {path} 是更新版本的 twiceshy 写入的，未作改动。请升级 twiceshy 后再打开。",
            )
        )
    return version


def _migrate(db: sqlite3.Connection, version: int) -> None:
    for number, script in enumerate(MIGRATIONS[version:], start=version + 1):
        db.executescript(f"BEGIN IMMEDIATE; {script}; PRAGMA user_version = {number}; COMMIT;")
