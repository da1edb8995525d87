"""What the hook shows the user at their next prompt. No agent is given it."""

import contextlib
import sqlite3
import time

from twiceshy.app.home import Home
from twiceshy.core.language import tr
from twiceshy.core.text import counted
from twiceshy.hook.notes import NOTICE
from twiceshy.store import proposals
from twiceshy.store.database import get_meta, set_meta

MOST_LINES = 12
_LEADS = ("twiceshy: ", "twiceshy：")
_MENTIONED = "proposals mentioned"


def news(home: Home, line: str) -> None:
    """It takes the place of any older news."""
    _write(home, [*(one for one in _unread(home) if one.startswith(_LEADS)), line])


def tell(home: Home, text: str) -> None:
    """It stays until it has been shown."""
    if home.load_config().config.notices:
        _write(home, [*_unread(home), tr(*_LEADS) + " ".join(text.split())])


def mention_proposals(home: Home, db: sqlite3.Connection) -> None:
    if 0 <= time.time() - float(get_meta(db, _MENTIONED) or 0) < 86_400:
        return
    snoozed = proposals.snoozed(db)
    number = sum(one.id not in snoozed for one in proposals.every(db))
    if number and home.load_config().config.notices:
        set_meta(db, _MENTIONED, str(time.time()))
        how = "`twiceshy review`"
        _write(home, [line for line in _unread(home) if not line.endswith(f"({how})")])
        tell(
            home,
            tr(
                f"{counted(number, 'proposal')} waiting for your yes ({how})",
                f"有 {number:,} 项提议待你确认 ({how})",
            ),
        )


def _unread(home: Home) -> list[str]:
    with contextlib.suppress(FileNotFoundError):
        return (home.folder / NOTICE).read_text("utf-8", "replace").splitlines()
    return []


def _write(home: Home, lines: list[str]) -> None:
    home.write(home.folder / NOTICE, "\n".join([*dict.fromkeys(lines)][-MOST_LINES:]).encode())
