"""A plan to forget, in plain words."""

from collections.abc import Iterator

from twiceshy.core.language import tr
from twiceshy.core.text import counted, listed
from twiceshy.engine.reports.phrasing import short_path
from twiceshy.engine.reports.views import Json


def erased(plan: Json) -> list[str]:
    """Return a line for each thing that would be erased besides the lessons themselves."""
    calls, copies = plan["calls"], len(plan["copies"])
    lines = [
        plan["lessons"]
        and tr("Evidence, proposals and journal entries.", "相关的证据、提议和操作日志。"),
        calls and tr(f"{counted(calls, 'stored command')}.", f"{calls:,} 条已保存的命令。"),
        copies
        and tr(
            f"Their copies in {counted(copies, 'backup')} of the store.",
            f"{copies:,} 份旧数据库（备份或已移到一旁的）中的相同内容。",
        ),
        *(
            tr(f"The line in {file}.", f"{file} 中的那一行。")
            for file in map(short_path, plan["files"])
        ),
    ]
    return [str(line) for line in lines if line]


def remarks(plan: Json) -> Iterator[str]:
    yield from plan["may_remain"]
    if ids := listed(plan["released"]):
        yield tr(f"No longer overruled by it: {ids}.", f"不再被它取代：{ids}。")
    if ids := listed(plan["also_in"]):
        yield tr(
            f"The same words stay in {ids}. Forget by text to erase them there too.",
            f"{ids} 中还会留有同样的文字。按文字执行 forget 可以一并抹除。",
        )
