"""Keeping a rule that is given on the command line."""

import os
from pathlib import Path

from twiceshy.app import views
from twiceshy.app.actor import USER, actor
from twiceshy.app.home import Home
from twiceshy.app.publishing import publish
from twiceshy.app.views import Json
from twiceshy.core.errors import TwiceshyError, UsageError
from twiceshy.core.events import Origin
from twiceshy.core.language import tr
from twiceshy.core.lessons import Scope, Status
from twiceshy.learning.screening import Screen
from twiceshy.memory import remembering
from twiceshy.memory.projects import Resolver
from twiceshy.safety import threats
from twiceshy.store import history, journal, proposals
from twiceshy.store.database import transaction

MAX_TEXT = 600  # characters; the whole brief holds about 1,400


def remember(home: Home, text: str, scope: Scope, folder: Path, *, dry_run: bool = False) -> Json:
    if actor() != USER and os.environ.get("TWICESHY_OFF", "") not in ("", "0"):
        raise TwiceshyError(
            tr(
                "This session runs with TWICESHY_OFF, so nothing from it is kept.",
                "这个会话设置了 TWICESHY_OFF，所以不会保留其中的任何内容。",
            )
        )
    config = home.load_config().config
    screen = Screen(config.redact_patterns)
    redacted = screen.text(text).strip()
    if not redacted:
        raise UsageError(
            tr(
                'There is nothing to remember. Try: twiceshy remember "Use pnpm here."',
                '没有要记住的内容。试试：twiceshy remember "这里用 pnpm。"',
            )
        )
    if len(redacted) > MAX_TEXT:
        raise UsageError(
            tr(
                f"A lesson holds at most {MAX_TEXT} characters, and this has {len(redacted):,}. "
                "Shorten it, or remember one rule at a time.",
                f"一条经验最多 {MAX_TEXT} 个字符，这一条有 {len(redacted):,} 个。"
                "请缩短一些，或者每次只记一条规则。",
            )
        )
    with home.rehearsal() if dry_run else home.store() as db:
        with transaction(db):
            origin = Origin(remembering.COMMAND_LINE, "", str(folder))
            project = Resolver(db, config.exclude_projects, screen.folder).of(origin, str(folder))
            if project is None and scope is Scope.PROJECT:
                raise TwiceshyError(
                    tr(
                        "This project is in privacy.exclude_projects, so it keeps no lessons. "
                        "Take it out of that list, or use --scope global.",
                        "这个项目在 privacy.exclude_projects 中，所以不保留经验。"
                        "请把它移出该列表，或使用 --scope global。",
                    )
                )
            lesson = remembering.remember(
                db, redacted, threats.scan(text), project or "", scope, by_user=actor() == USER
            )
            if lesson.status is Status.CANDIDATE:
                proposals.add(db, "accept", lesson.id, by=actor())
            elif lesson.status is Status.ACTIVE and actor() == USER:
                proposals.remove(db, lesson.id)
            history.log_safety(db, "redacted", screen.redactions)
            journal.record(db, actor(), "remember", lesson.id, {})
        if not dry_run:
            publish(home, db)
        return views.of_lessons(db, [lesson])[0]
