"""A lesson in plain words, the same in the terminal and on the page."""

from datetime import datetime
from pathlib import Path

from twiceshy.core.language import tr
from twiceshy.core.lessons import Kind, Status
from twiceshy.engine.reports import names
from twiceshy.engine.reports.views import Json
from twiceshy.hook.project import PERSONAL
from twiceshy.hosts import HOSTS

Rows = list[tuple[str, str]]  # a label and its value; a row without a value is not shown


def when(timestamp: str) -> str:
    return datetime.fromisoformat(timestamp).astimezone().strftime("%Y-%m-%d %H:%M")


def times(number: int) -> str:
    return tr("once" if number == 1 else f"{number:,} times", f"{number:,} 次")


def choices(item: Json) -> tuple[str, str]:
    """Return the labels of the yes and no choices for an item that waits for review."""
    if item["action"] == "accept":
        return tr("Accept the lesson", "接受这条经验"), tr("Reject the lesson", "拒绝这条经验")
    request = item["request"]
    return tr(f"Yes, {request}", f"同意：{request}"), tr("No, change nothing", "不同意：保持原样")


def answered(item: Json, *, yes: bool) -> str:
    """Describe the result of a yes or no in review. `item` is as it was before the answer."""
    if item["action"] == "accept":
        rejected = tr("Rejected. No agent is given it.", "已拒绝，不会再交给智能体。")
        return tr("Accepted.", "已接受。") if yes else rejected
    if yes:
        return tr(
            f"Approved and carried out: {item['request']}.", f"已同意并完成：{item['request']}。"
        )
    if item["status"] == Status.ACTIVE:
        return tr("Declined. Agents still get the lesson.", "未同意。智能体仍会收到这条经验。")
    return tr("Declined. Nothing else changed.", "未同意，其他一切不变。")


def snoozed(until: str) -> str:
    return tr(f"Snoozed until {when(until)}.", f"已推迟到 {when(until)}。")


def short_path(path: Path | str) -> str:
    return (
        str("~" / Path(path).relative_to(Path.home()))
        if Path.home() in Path(path).parents
        else str(path)
    )


def seen(lesson: Json) -> str:
    verb = tr("stated", "提过") if lesson["kind"] == "preference" else tr("seen", "出现过")
    count, sessions = lesson["count"], lesson["sessions"]
    if count == 1:
        return tr(f"{verb} once", f"{verb} 1 次")
    if sessions <= 1:
        return tr(f"{verb} {count:,} times", f"{verb} {count:,} 次")
    return tr(
        f"{verb} {count:,} times in {sessions:,} sessions",
        f"在 {sessions:,} 个会话中{verb} {count:,} 次",
    )


def missing_files(lesson: Json) -> str:
    files = tr(", ", "、").join(lesson["missing_files"])
    return files and tr(f"it names what is gone: {files}", f"它提到的 {files} 已不存在")


def where(lesson: Json) -> str:
    if lesson["scope"] == "global":
        return tr("every project", "所有项目")
    if domain := lesson["domain"]:
        return tr(f"the {domain} domain", f"{domain} 领域")
    personal = tr(PERSONAL, "个人")
    found = (personal if one["id"] == PERSONAL else one["name"] for one in lesson["projects"])
    return tr(", ", "、").join(dict.fromkeys(found))


def facts(lesson: Json) -> Rows:
    status, why = names.of(lesson["status"]), lesson["reason"]
    standing = tr(f"{status}: {why}", f"{status}：{why}") if why else status
    guard = {"on": tr("on", "已开启"), "paused": tr("paused", "已暂停")}
    is_reflection = lesson["kind"] == Kind.REFLECTION
    overruled = [
        tr(f"{one['where']} (by {one['by']})", f"{one['where']}（被 {one['by']} 取代）")
        for one in lesson["overruled"]
    ]
    return [
        (tr("Status", "状态"), standing),
        (tr("Kind", "类别"), names.in_words(lesson["kind"])),
        (tr("Holds in", "适用于"), where(lesson)),
        (tr("Overruled in", "被取代于"), tr(", ", "、").join(overruled)),
        (tr("Context", "背景") if is_reflection else tr("Symptom", "现象"), lesson["symptom"]),
        (tr("Reflection", "反思") if is_reflection else tr("Cause", "原因"), lesson["cause"]),
        (tr("Fix", "修复"), lesson["fix"]),
        (tr("Tags", "标签"), tr(", ", "、").join(lesson["tags"])),
        (tr("Guard", "守卫"), guard.get(lesson["guard"], "")),
        (tr("Written to", "已写入"), tr(", ", "、").join(lesson["promoted_to"])),
        (tr("Source", "出处"), tr(", ", "、").join(lesson["cited"])),
        (tr("See also", "另见"), tr(", ", "、").join(lesson["see_also"])),
        (tr("History", "历史"), seen(lesson)),
        (tr("Check it", "请核对"), missing_files(lesson)),
    ]


def sighting(one: Json) -> tuple[str, Rows]:
    """Where a piece of evidence is from, and what it holds."""
    if one["host"] == "team":
        return tr("from your team", "来自团队"), []
    if one["host"] == "markdown":
        layout = one["session"]
        source = tr(f"a Markdown layout ({layout})", f"Markdown 布局（{layout}）")
        return source, [(tr("entry", "条目"), one["said"])]
    host = HOSTS.get(one["host"])
    source = (
        tr(f"{host.title}, session {one['session']}", f"{host.title}，会话 {one['session']}")
        if host
        else "twiceshy remember"
    )
    return source, [
        (tr("agent", "智能体") if one["by"] == "agent" else tr("you", "你"), one["said"]),
        (tr("quoting", "引用"), one["quote"]),
        (tr("failed", "失败"), one["command"]),
        (tr("with", "报错"), one["error"]),
        (tr("worked", "成功"), one["fix_command"]),
        (tr("in", "目录"), one["fix_folder"]),
    ]
