"""Setting a damaged store aside, and restoring it from a backup and the transcripts.

The new store is made ready first, and then takes the old one's name in one step. So a kill at any
instant leaves either the damaged store, to be restored again, or the restored one.
"""

import contextlib
import os
import secrets
import shutil
import sqlite3
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from contextvars import Context
from datetime import datetime
from pathlib import Path

from twiceshy.app import background, faults, notices
from twiceshy.app.forget import forgetting, forgetting_tombstones
from twiceshy.app.home import Home
from twiceshy.app.install import setup
from twiceshy.app.maintenance import backups
from twiceshy.core.errors import TwiceshyError, reason
from twiceshy.core.language import tr
from twiceshy.hosts import HOSTS
from twiceshy.store import copies, database, erasure, history, lessons, traces
from twiceshy.store.database import may_be_damage, set_meta, transaction
from twiceshy.store.retrying import tried_twice


def recover(home: Home, inode: int) -> bool:
    """`inode` is that of the file that looked damaged. False if it turns out to be sound."""
    with backups.lock(home):
        if home.store_inode() != inode:
            return True  # another process was quicker
        try:
            if _is_sound(home):
                return False
            message = _restore(home)
        except (OSError, sqlite3.Error) as error:
            why = reason(error) if isinstance(error, OSError) else str(error)
            raise TwiceshyError(
                tr(
                    f"The store {home.store_file} looks damaged, and could not be restored: {why}. "
                    "It was left as it is. Check that the disk has room, then try again.",
                    f"数据库 {home.store_file} 疑似损坏，而且无法恢复：{why}。"
                    "它未作改动。请确认磁盘还有空间，然后重试。",
                )
            ) from None
        finally:
            backups.remove_drafts(home)
    print(message, file=sys.stderr)
    Context().run(_read_again, home)  # what it learns is no part of the user's command
    # The process that found the damage may have nobody watching it.
    faults.record(home, TwiceshyError(message))
    with contextlib.suppress(OSError, TwiceshyError):
        notices.tell(home, message)
    return True


def _is_sound(home: Home) -> bool:
    try:
        with closing(database.read_only(home.store_file)) as db:
            copies.take(db, backups.draft_in(home, "check"))
    except sqlite3.Error as error:
        if may_be_damage(error):
            return False
        raise
    return True


@tried_twice
def _restore(home: Home) -> str:
    backups.remove_drafts(home)
    draft = backups.draft_in(home, "restore")
    backup = next((file for file in backups.every(home) if _copied(file, draft)), None)
    with closing(database.open_store(draft)) as db:
        with transaction(db):
            set_meta(db, "store", secrets.token_hex(8))  # or the index might pass for up to date
            for path, host in [*history.read_so_far(db), *_read_since(home, backup)]:
                history.watch(db, path, host, 0)  # until the next pass has finished
            _forget_again(home, db)
        erasure.sweep(db)
        db.execute("PRAGMA journal_mode = WAL")
    aside = _replace_store(home, draft)
    said = tr(
        f"The store was damaged, and has been set aside in {aside}. ",
        f"数据库已损坏，已移到 {aside}。",
    )
    if backup is None:
        return said + tr(
            "There is no good backup, so a new one is being built from the transcripts that "
            "remain. What you entered or decided by hand is not in it; `twiceshy import` can "
            "bring in an export.",
            "没有完好的备份，所以正在用现存的会话记录重建。你手动录入或决定的内容不在其中；"
            "如果导出过，可以用 `twiceshy import` 导入。",
        )
    when = datetime.fromtimestamp(backups.taken_at(backup)).astimezone().strftime("%Y-%m-%d %H:%M")
    return said + tr(
        f"It was restored from the backup of {when}, and newer transcripts are being read again. "
        "What you entered or decided by hand since then must be done again.",
        f"已从 {when} 的备份恢复，并正在重新读取较新的会话记录。"
        "此后你手动录入或决定的内容需要重做。",
    )


def _copied(backup: Path, draft: Path) -> bool:
    try:
        with closing(database.open_copy(backup)) as db:
            copies.take(db, draft)
    except (TwiceshyError, sqlite3.Error) as error:
        copies.remove(draft)
        if may_be_damage(error):
            return False
        raise
    return True


def _read_since(home: Home, backup: Path | None) -> list[tuple[str, str]]:
    """If the damaged store can still tell, no transcript is read that was left out on purpose."""
    with contextlib.suppress(sqlite3.Error), closing(database.read_only(home.store_file)) as db:
        return history.read_so_far(db)
    return list(_changed_since(home, backups.taken_at(backup) if backup else 0))


def _changed_since(home: Home, since: float) -> Iterator[tuple[str, str]]:
    for host in setup.hooked_hosts(home) or HOSTS.values():
        for path in host.transcripts.history(host):
            if (stamp := host.transcripts.stamp(path)) and stamp.modified >= since * 1e9:
                yield str(path), host.name


def _forget_again(home: Home, db: sqlite3.Connection) -> None:
    """The backup may have been out of reach when something was forgotten."""
    known = forgetting_tombstones.load(home, db)
    if ids := [lesson.id for lesson in lessons.every(db) if known.has_lesson(lesson.id)]:
        forgetting.erase(db, traces.of_lessons(db, ids), known)


def _replace_store(home: Home, draft: Path) -> Path:
    store = home.store_file
    home.damaged_folder.mkdir(mode=0o700, exist_ok=True)
    aside = Path(tempfile.mkdtemp(prefix=f"{backups.stamp()}-", dir=home.damaged_folder))
    with database.opening_lock(store):
        for file in filter(Path.exists, (store, Path(f"{store}-wal"))):
            try:
                os.link(file, aside / file.name)
            except OSError:  # not every file system has hard links
                shutil.copy2(file, aside / file.name)
        for ending in copies.SIDE_FILES:
            Path(f"{store}{ending}").unlink(missing_ok=True)
        draft.replace(store)
    return aside


def _read_again(home: Home) -> None:
    """If this fails, or a pass is running, the transcripts wait for the next one."""
    try:
        with home.store() as db:
            if setup.hooked_hosts(home):
                setup.follow_settings(home, db)
        background.catch_up(home)
    except (TwiceshyError, OSError) as error:
        print(error, file=sys.stderr)
