"""What `forget` says of the rules that the loop has pushed, which it cannot take back."""

import sqlite3

from twiceshy.core.language import tr
from twiceshy.engine.feature import Eraser, Forgotten, Preview
from twiceshy.engine.home import Home
from twiceshy.features.loop import queries
from twiceshy.features.loop.queries import State


def _preview(_home: Home, db: sqlite3.Connection, gone: Forgotten) -> Preview:
    sent = (one for one in queries.every(db) if one.state is not State.WATCHING)
    notes = [
        tr(
            f"The loop proposed it in {where}. What was pushed stays in that repository and the "
            "loop's clone of it, and agents read a merged rule until you delete it there.",
            f"循环已在 {where} 中提议过它。已推送的内容会留在那个仓库和循环的克隆中；"
            "如果已经合并，在你到那里删除之前，智能体仍会读到。",
        )
        for where in sorted(
            {one.url or one.branch for one in sent if one.lesson in gone.traces.ids}
        )
    ]
    return Preview(may_remain=notes)


ERASER = Eraser(_preview)
