"""Granting and withdrawing trust in a checkout."""

import sqlite3
from pathlib import Path

from twiceshy.core.language import tr
from twiceshy.engine import trust
from twiceshy.engine.actor import USER, actor
from twiceshy.engine.home import Home
from twiceshy.engine.publish import publish
from twiceshy.engine.reports.views import Json
from twiceshy.features.team import folder, report
from twiceshy.lessons.projects import home_relative
from twiceshy.safety.redact import Redactor
from twiceshy.store import journal, proposals
from twiceshy.store.proposals import Proposal


def preview(home: Home, here: Path) -> Json:
    """An agent is told nothing of what the files say, not even their names."""
    top = trust.top_of(here)
    redactor = Redactor(home.load_config().config.redact_patterns)
    files = folder.lessons(top, redactor) if actor() == USER and trust.checkout_of(top) else []
    return {
        "checkout": home_relative(str(top)),
        "trusted": trust.is_trusted(home.folder, top),
        "lessons": [str(file.shared.text) for file in files if file.shared and not file.is_retired],
        "problems": report.problems(files, top),
    }


def meaning(checkout: str) -> str:
    return tr(
        f"Trusting {checkout} gives your agents its shared lessons, and any that come later on a "
        "remote's branch. So too the confirmed entries of a Markdown layout there that you use or "
        "import. Each is scanned whenever it changes, and none switches on a guard.",
        f"信任 {checkout} 之后，它的共享经验以及以后随远程分支而来的经验都会交给你的智能体。"
        "你在那里使用或导入的 Markdown 布局中已确认的条目也是如此。"
        "每条经验一有改动就会重新检查，而且都不会开启守卫。",
    )


def change(home: Home, here: Path, *, on: bool) -> Proposal | None:
    """Or, if an agent asks for trust, return the proposal that now waits."""
    top = trust.top_of(here)
    with home.store() as db, journal.operation(actor()):
        if actor() != USER:
            action = trust.TRUST if on else trust.DISTRUST
            return proposals.add(db, action, None, by=actor(), folder=home_relative(str(top)))
        apply(home, db, top, on=on)
    return None


def apply(home: Home, db: sqlite3.Connection, top: Path, *, on: bool) -> None:
    trust.trust(db, home.folder, top, on=on)
    publish(home, db)
