"""Proposals to use a Markdown layout inside a project."""

import sqlite3

from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import Wording, tr
from twiceshy.engine import background
from twiceshy.engine.actions.base import Action, Shown
from twiceshy.engine.home import Home
from twiceshy.store import layouts
from twiceshy.store.proposals import Proposal


def _show(_home: Home, _db: sqlite3.Connection, proposal: Proposal) -> Shown:
    folder = proposal.detail["folder"]
    reason = tr(
        "A yes writes the project's lessons there after each pass, follows your edits, and makes "
        "its confirmed and promoted entries active. If git tracks it, personal lessons stay out, "
        "and its entries reach no agent until you trust the checkout.",
        "同意后，每次学习之后都会把该项目的经验写到那里、读回你的修改，"
        "并让其中已确认和已晋升的条目生效。如果它被 git 跟踪，个人经验不会写入，"
        "其中的条目也要等你信任这个工作目录后才会交给智能体。",
    )
    return Shown(reason, text=tr(f"Keep lessons in {folder}.", f"把经验保存在 {folder} 中。"))


def _accept(home: Home, db: sqlite3.Connection, proposal: Proposal) -> None:
    from twiceshy.features.layouts import importer, locations, sync_entries

    name = proposal.detail["folder"]
    if not (record := layouts.record(db, name)):
        raise TwiceshyError(
            tr(
                f"{name} is not known here. Reject this.",
                f"这里没有 {name} 的记录。请拒绝这项提议。",
            )
        )
    with background.turn(home):
        importer.approve(db, locations.of_record(home, home.load_config().config, name, record))
        sync_entries.sync(home, db)


USE = Action(Wording("use this layout", "使用这个布局"), _show, _accept)
ACTIONS = {"layout": USE}
