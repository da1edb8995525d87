"""How lessons are put to an agent: the brief at a session's start, and a single hint."""

from collections.abc import Sequence

from twiceshy.core.language import Wording, tr
from twiceshy.core.lessons import Lesson, Scope, Tier
from twiceshy.core.text import tokens

_HEADING = Wording(
    "[twiceshy] Lessons from earlier sessions. "
    "When you act on one, cite its id, as in [{example}].",
    "[twiceshy] 以往会话的经验。照某条做时请注明其 id，如 [{example}]。",
)
_LEFT_OUT = Wording(
    "({number} more left out; `twiceshy search WORDS` finds them.)",
    "（另有 {number} 条未列出，可用 `twiceshy search 关键词` 查找。）",
)


def rank(lesson: Lesson) -> tuple[bool, int, int, bool, float, str]:
    """Best first: what the user asked for, then what keeps coming back."""
    return (
        lesson.tier is not Tier.HOT,
        -lesson.sessions,
        -lesson.count,
        lesson.scope is Scope.GLOBAL,
        -lesson.last_seen,
        lesson.id,
    )


def brief(ranked: Sequence[Lesson], budget: int) -> tuple[str, tuple[str, ...], int]:
    """The text, the ids in it and its cost. Empty if there is nothing to say or no room."""
    heading = str(_HEADING).format(example=ranked[0].id if ranked else "")
    room = budget - tokens(heading) - tokens(str(_LEFT_OUT).format(number=len(ranked))) - 1
    lines: dict[str, str] = {}
    for lesson in ranked:
        line = f"- [{lesson.id}] {lesson.text}"
        if (cost := tokens(line + "\n")) <= room:
            lines[lesson.id] = line
            room -= cost
        elif lesson.tier is not Tier.HOT:
            break
    if not lines:
        return "", (), 0
    left_out = len(ranked) - len(lines)
    ending = [str(_LEFT_OUT).format(number=left_out)] if left_out else []
    text = "\n".join([heading, *lines.values(), *ending])
    return text, tuple(lines), tokens(text)


def hint(lesson: Lesson, *, from_elsewhere: bool) -> tuple[str, int]:
    origin = tr(", another project", "，其他项目") if from_elsewhere else ""
    text = f"[twiceshy {lesson.id}{origin}] {lesson.text}"
    return text, tokens(text)
