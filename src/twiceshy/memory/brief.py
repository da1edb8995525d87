"""How lessons are put to an agent: the brief at a session's start, and a single hint."""

import re
from collections import Counter
from collections.abc import Sequence

from twiceshy.core.language import Wording, tr
from twiceshy.core.lessons import Kind, Lesson, Outcomes, Scope, Tier
from twiceshy.core.text import tokens
from twiceshy.hook.brief import Draft, Line
from twiceshy.hook.nudge import REFLECTION, RULE
from twiceshy.memory import places
from twiceshy.store.lessons import Summary

MOST_LINES = 150  # that the hook of any one host chooses from
_NO_RECORD = Outcomes()
_PERSONAL = re.compile(r"(?i)\b(?:i|me|my|mine)\b|[?？]|我(?![们們])")
_HEADING = Wording(
    "[twiceshy] Lessons from earlier sessions. "
    "When you act on one, cite its id, as in [{example}].",
    "[twiceshy] 以往会话的经验。照某条做时请注明其 id，如 [{example}]。",
)
_LEFT_OUT = Wording(
    "({number} more left out; `twiceshy search WORDS` finds them.)",
    "（另有 {number} 条未列出，可用 `twiceshy search 关键词` 查找。）",
)


def rank(
    lesson: Lesson | Summary, *, by_record: bool = True
) -> tuple[bool, bool, int, int, bool, float, str]:
    """Best first: what the user asked for, then what keeps coming back or is seen to help."""
    outcomes, is_hot = lesson.outcomes if by_record else _NO_RECORD, lesson.tier is Tier.HOT
    return (
        not is_hot,
        not (is_hot and lesson.is_said),
        2 * outcomes.failed - outcomes.helped - lesson.sessions,
        -lesson.count,
        lesson.scope is Scope.GLOBAL,
        -lesson.last_seen,
        lesson.id,
    )


def draft(ranked: Sequence[Lesson], budget: int) -> Draft:
    """The hook finishes it, since only it sees the host, and which domains a folder is in."""
    heading, ending = str(_HEADING), str(_LEFT_OUT)
    costs = tokens(heading.format(example="x" * 6)), tokens(ending.format(number=len(ranked))) + 1
    lines: list[Line] = []
    taken: Counter[str] = Counter()
    others = 0
    for lesson in ranked:
        host = lesson.recall.host
        if taken[""] + (taken[host] if host else 0) >= MOST_LINES:
            others += lesson.scope is not Scope.DOMAIN and not host
            continue
        taken[host] += 1
        line = f"- [{lesson.id}] {told(lesson)}"
        where = places.held_in(lesson), places.barred(lesson)
        marks = lesson.echoes if lesson.echoes or lesson.promoted_to else None
        is_hot = lesson.tier is Tier.HOT
        lines.append((lesson.id, line, tokens(line + "\n"), is_hot, *where, marks, host))
    return heading, ending, *costs, budget, lines, others


def nudges() -> tuple[str, dict[str, str]]:
    """What is asked about a prompt, and about the turn before it."""
    this_prompt, last_prompt = (
        tr(
            f"[twiceshy] If {en} states a rule meant to last, record it with twiceshy's `remember` "
            "tool, quoting the user's words. If not, ignore this.",
            f"[twiceshy] 如果{zh}说的是长期有效的规则，请用 twiceshy 的 `remember` 工具记下，"
            "并引用用户原话；否则忽略。",
        )
        for en, zh in (
            ("this message", "这条消息"),
            ("the user's previous message", "用户上一条消息"),
        )
    )
    reflection = tr(
        "[twiceshy] If the last task taught something that will matter again, record it with "
        "twiceshy's `reflect` tool. If not, ignore this.",
        "[twiceshy] 如果上个任务有以后还用得上的教训，请用 twiceshy 的 `reflect` 工具记下；"
        "否则忽略。",
    )
    return this_prompt, {RULE: last_prompt, REFLECTION: reflection}


def hint(lesson: Lesson, *, from_elsewhere: bool) -> tuple[str, int]:
    origin = tr(", another project", "，其他项目") if from_elsewhere else ""
    text = f"[twiceshy {lesson.id}{origin}] {told(lesson)}"
    return text, tokens(text)


def told(lesson: Lesson) -> Wording:
    """An agent must not take the user's "I" for itself, nor their question for ours."""
    en, zh = lesson.text.en, lesson.text.zh or lesson.text.en
    if lesson.is_said and lesson.kind is not Kind.REFLECTION and _PERSONAL.search(en):
        return Wording(f"The user said: {en}", f"用户说：{zh}")
    return Wording(en, zh)
