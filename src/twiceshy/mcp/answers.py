"""What the tools say. Never evidence, commands or warnings, which may be another project's."""

from twiceshy.core.language import tr
from twiceshy.core.lessons import Kind, Scope, Status
from twiceshy.core.text import tokens
from twiceshy.engine.reports import names
from twiceshy.engine.reports.views import Json
from twiceshy.features.pipeline import wording

MAX_TOKENS = 1200


def found(lessons: list[Json], query: str) -> str:
    if not lessons and query:
        return tr(
            "No lesson here has all of those words. Try one word, or an empty query to list all.",
            "这里没有同时包含这些词的经验。可以只用一个词，或把 query 留空以列出全部。",
        )
    lines: list[str] = []
    room = MAX_TOKENS
    for lesson in lessons:
        line = _line(lesson)
        room -= tokens(line)
        if room < 0 and lines:
            more = len(lessons) - len(lines)
            lines.append(
                tr(f"({more} more; narrow the query.)", f"（另有 {more} 条，请缩小查询范围。）")
            )
            break
        lines.append(line)
    return "\n".join(lines) or tr("No lesson holds here yet.", "这里还没有适用的经验。")


def kept(lesson: Json, *, is_given: bool, is_quoted: bool) -> str:
    """Never its text: what was recorded may have joined a lesson that this agent may not read."""
    if is_given:
        outcome = tr("is already active.", "已经生效。")
    elif lesson["status"] == Status.HELD:
        outcome = tr(
            "is held until the user reviews it. Do not record it again in other words.",
            "已暂扣，要等用户审核。不要换个说法再记录。",
        )
    elif lesson["status"] == Status.REJECTED:
        outcome = tr(
            "was rejected by the user. Do not record it again.", "已被用户拒绝，不要再记录。"
        )
    elif is_quoted:
        outcome = tr(
            "is recorded. It becomes active when this turn ends, if the transcript shows the user "
            "typing the quote, and the text says the same. If in doubt, it waits for them.",
            "已记录。如果会话记录表明用户确实说过这句话，且 text 与之一致，它会在本轮结束时生效；"
            "有疑问时要等用户接受。",
        )
    else:
        id = lesson["id"]
        accept = f"`twiceshy review accept {id}`"
        outcome = tr(
            f"is recorded, and waits for the user to run {accept} in their own terminal. "
            f'Or show it under "⏸ Needs your yes", with the line to send: `twiceshy accept {id}`',
            f"已记录，要等用户在自己的终端里运行 {accept} 后才会生效。"
            f"也可以把它放在“⏸ 待你确认”下展示，并给出要发送的那一行：`twiceshy 确认 {id}`",
        )
    return f"[{lesson['id']}] {outcome}"


def status(report: Json, here: int) -> str:
    counts = [(names.of(Status(status)), n) for status, n in report["lessons"].items() if n]
    every = tr(
        ", ".join(f"{number} {name}" for name, number in counts) or "none",
        "，".join(f"{name} {number} 条" for name, number in counts) or "无",
    )
    facts = {
        tr("Lessons that hold here", "这里适用的经验"): here,
        tr("In all projects", "所有项目合计"): every,
        tr("Waiting in `twiceshy review`", "待审核"): report["waiting_for_review"],
        tr("Times given to an agent", "给出次数"): report["given"]["lessons"],
        tr("Tokens given", "给出的 token 数"): report["given"]["tokens"],
        tr("Last learned", "上次学习"): report["last_pass"] or tr("never", "从未"),
    }
    if warnings := len(report["warnings"]):
        facts[tr("Warnings in `twiceshy status`", "`twiceshy status` 中的警告")] = warnings
    return "\n".join(tr(f"{name}: {value}", f"{name}：{value}") for name, value in facts.items())


def pipeline(report: Json) -> str:
    facts = (tr(f"{name}: {value}", f"{name}：{value}") for name, value in wording.facts(report))
    return "\n".join([*facts, *report["reports"]])


def _line(lesson: Json) -> str:
    where = tr("everywhere", "全局") if lesson["scope"] == Scope.GLOBAL else lesson["domain"]
    seen = lesson["count"]
    notes = [
        names.of(Kind(lesson["kind"])),
        where,
        seen > 1 and tr(f"seen {seen} times", f"见过 {seen} 次"),
    ]
    about = tr(", ", "，").join(filter(None, notes))
    return tr(
        f"[{lesson['id']}] ({about}) {lesson['text']}",
        f"[{lesson['id']}]（{about}）{lesson['text']}",
    )
