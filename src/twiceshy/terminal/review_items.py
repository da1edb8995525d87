"""Showing what waits: to a person, or to an agent that is to pass it on."""

from collections.abc import Sequence

from twiceshy.core.language import tr
from twiceshy.engine.actor import NOTHING_CHANGED
from twiceshy.engine.decisions import review as inbox
from twiceshy.engine.home import Home
from twiceshy.engine.reports import phrasing
from twiceshy.terminal import output

_INDENT = 2


def show(item: output.Json, *, with_evidence: bool = True) -> None:
    output.say(item["text"], lead=output.styled(item["id"], fg="yellow") + "  ", bold=True)
    snoozed = item["snoozed_until"] and phrasing.snoozed(item["snoozed_until"])
    for line in filter(None, [item["reason"], item["problem"], snoozed]):
        output.say(line, indent=_INDENT)
    if with_evidence:
        output.sightings(item["evidence"])
    output.diff(item["diff"], _INDENT)


def proposed(*ids: str) -> None:
    output.say(str(NOTHING_CHANGED))
    to_pass_on([inbox.item(Home.find(), id) for id in ids])


def to_pass_on(items: Sequence[output.Json]) -> None:
    output.say(
        tr(
            "Show the user what follows, with its heading and the exact lines to type. Only a "
            "message that they type counts: never run those lines yourself. In their own "
            "terminal, `twiceshy review accept ID` does the same.",
            "请把下面的内容连同标题和要输入的那几行原样展示给用户。只有用户亲自输入的消息才算数，"
            "你不要自己运行那几行。用户也可以在自己的终端里运行 `twiceshy review accept ID`。",
        )
    )
    output.say()
    output.heading(tr("⏸ Needs your yes", "⏸ 待你确认"))
    for item in items:
        output.say()
        show(item, with_evidence=False)
        id, lesson = item["id"], item["lesson"]
        lines = [
            item["held"]
            and tr(
                f"Read it first, in your own terminal: `twiceshy show {lesson}`",
                f"请先在你自己的终端里查看：`twiceshy show {lesson}`",
            ),
            tr(
                f"For yes, send just: `twiceshy accept {id}`", f"同意请只发送：`twiceshy 确认 {id}`"
            ),
            tr(f"For no: `twiceshy reject {id}`", f"不同意请发送：`twiceshy 拒绝 {id}`"),
        ]
        for line in filter(None, lines):
            output.say(line, indent=_INDENT)
