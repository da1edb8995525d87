"""The signs of a learning loop: what a statement must say to show each, and the search for them."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from twiceshy.features.audit import loops, wording
from twiceshy.features.audit import terms as t
from twiceshy.features.audit.loops import NEARBY, Loop
from twiceshy.features.audit.statements import Statement
from twiceshy.features.audit.terms import either, has, near, words

PLAIN_LENGTH = 70  # characters
_PASSING = 10  # a topic in fewer than 1 in this many statements is only mentioned in passing

Found = dict[str, Statement]  # each sign, with the statement that shows it best


class Shape(NamedTuple):
    says: tuple[str, ...] = ()  # all of these, outside any denial
    under: tuple[str, ...] = ()  # and these, there or in its lead
    spells: tuple[str, ...] = ()  # and these, denied or not: some rules are prohibitions

    def fits(self, statement: Statement) -> bool:
        around = f"{statement.lead} ¶ {statement.affirmed}"
        texts = (statement.affirmed, around, statement.whole)
        return all(has(one, text) for some, text in zip(self, texts, strict=True) for one in some)


def _says(*patterns: str, under: tuple[str, ...] = (), spells: tuple[str, ...] = ()) -> Shape:
    return Shape(patterns, under, spells)


_KEPT = either(t.LESSON, t.PLACE)
_LEARN = either(t.ADD, t.EXPERIENCE, t.REFLECT, t.SELF_IMPROVING)
_RECALLED = either(_KEPT, words("annotations, notes, memories, mem", "记忆 历史 笔记"))
_CHANGE = either(t.MEND, t.PROMOTE, t.KEEP, t.EVICT, words("edits?, diff, propos\\w+", "变更 写"))
_TRACED = either(
    t.ENTRY, t.ADD, words("fields?, changes?, changelog, format, template", "变更 格式 模板")
)
_AUTOMATIC = words(r"automatic\w*, hooks?, post ?tool ?use, session ?end", "自动 钩子")
_SENTENCE = r" \S+ \S|[^ -~]{4}"  # more than a file's name
_FORBID = words("do not, don't, never, avoid, instead of, no(?= duplicates)", "不 避免 勿")
_DUPLICATE = words(r"duplicat\w+, repeat what", "重复(?!出现|犯)")

# One of these must hold before anything else counts.
ANCHORS = {
    "keeps": (
        _says(near(t.KEEP, t.LESSON)),
        _says(near(t.KEEP, t.PLACE), under=(t.FINDING,)),
        _says(near(t.KEEP, t.DISCOVERY, 120), t.LATER),
        _says(near(t.KEEP, t.DISCOVERY), either(t.RULEBOOK, t.ITSELF), under=(t.WHEN,)),
        _says(t.PROMOTE, t.REPEATED, words("rules?, skills?", "规则 技能"), under=(t.WHEN,)),
    ),
    "mends": (
        _says(
            near(t.MEND, t.ITSELF, 24),
            under=(t.WHEN,),
            spells=(either(t.OUTDATED, t.FAILED, t.LESSON),),
        ),
    ),
    "place": (
        _says(rf"(?<!references/){t.PLACE}", either(t.ENTRY, t.KEEP, t.READ), spells=(_SENTENCE,)),
        _says(near(t.KEEP, t.PLACE), spells=(_SENTENCE,)),
    ),
}

SIGNS: dict[str, tuple[Shape, ...]] = ANCHORS | {
    "later": (
        _says(t.LATER),
        _says(near(t.KEEP, either(t.RULEBOOK, t.ITSELF), 40), t.FINDING),
        _says(near(t.KEEP, t.LESSON), either(t.RULEBOOK, t.ITSELF)),
    ),
    "captures": (
        _says(
            either(
                t.FAILED, t.BLOCKED, t.CORRECTED, words("status, outcomes?, turns", "状态 轮次")
            ),
            under=(t.KEEP,),
        ),
    ),
    "automatic": (_says(_AUTOMATIC, under=(t.KEEP,)),),
    "trajectory": (
        _says(
            words(
                "transcripts?, trajector(?:y|ies), durations?, timings?, elapsed, "
                "tool (?:call|count|use)s?",
                "轨迹 耗时 时长 工具调用 会话记录",
            ),
            under=(either(t.KEEP, t.READ),),
        ),
    ),
    "occasion": (
        _says(either(t.KEEP, t.REFLECT, t.PROMOTE), under=(t.WHEN, either(_KEPT, t.FINDING))),
    ),
    **{
        name: (
            _says(condition, under=(t.WHEN, _LEARN)),
            _says(
                under=(words("use when, when to use, triggers?, signals?", "适用 何时 触发"),),
                spells=(condition,),
            ),
        )
        for name, condition in t.CONDITIONS.items()
    },
    "threshold": (_says(t.NUMBER, either(t.SLOW, t.REPEATED, t.FAILED)),),
    "skips": (
        Shape(spells=(t.REFUSE, t.TRIVIAL)),
        _says(words("skip", "跳过"), either(t.REFLECT, t.KEEP)),
    ),
    "reflects": (
        _says(t.REFLECT, under=(t.WHEN,)),
        _says(near(t.KEEP, t.LESSON)),
        _says(near(t.KEEP, t.DISCOVERY, 120), t.LATER),
    ),
    "sorts": (_says(t.SORT, under=(either(t.ENTRY, words("each", "每")),)),),
    "promotes": (
        _says(t.PROMOTE, under=(either(t.ENTRY, t.RULEBOOK),)),
        _says(near(either(t.MEND, t.KEEP), either(t.ITSELF, t.RULEBOOK), 30)),
    ),
    "compares": (
        _says(
            either(t.REPEATED, words("across (?:runs|sessions|tasks), trends?", "跨 趋势")),
            words(
                r"analy[sz]\w+, compar\w+, cluster\w*, detect\w*, look for, count\w*",
                "分析 对比 统计 聚类 识别",
            ),
        ),
    ),
    "dedupes": (
        _says(words(r"de-?dup\w*", "去重 查重")),
        _says(_DUPLICATE, either(t.MERGE, t.EVICT, t.READ, words("skip", "跳过"))),
        _says(near(t.MERGE, either(t.LESSON, t.DISCOVERY, t.SIMILAR, "entries|条目"), 24)),
        _says(
            words("already, existing, exists, overlaps", "已有 已存在 已经有 现成"),
            either(t.ENTRY, words("skills?", "技能")),
            either(
                t.MEND, words("skip, link, bump, increment, extend, unless, instead", "跳过 改")
            ),
        ),
        Shape(spells=(words("already", "已有 已经有 已存在"), t.ADD, either(t.REFUSE, "unless"))),
        Shape(spells=(rf"{_FORBID}.{{0,16}}{_DUPLICATE}",)),
        Shape(spells=(rf"\bif \S{{1,30}} not in {either(t.LESSON, 'existing', 'seen')}",)),
    ),
    "evicts": (
        _says(t.EVICT, spells=(either(t.LIMIT, t.OUTDATED, t.AGED),), under=(t.ENTRY,)),
        _says(t.LIMIT, words("keep, keeps, max", "保留 最多"), t.ENTRY),
    ),
    "by meaning": (_says(t.MERGE, t.SIMILAR),),
    "by use": (_says(t.EVICT, spells=(t.AGED,)),),
    "tiers": (
        _says(
            words("tiers?, tiered, tags?, tagged, hot, cold", "分层 层级 标签"), under=(t.ENTRY,)
        ),
    ),
    "recalls": (_says(near(t.READ, _RECALLED, 50)),),
    "every run": (_says(near(t.READ, _RECALLED, 50), under=(t.ALWAYS,)),),
    "relevant": (
        _says(t.READ, words(r"relevan\w+, match\w*, similar\w*, on demand", "相关 匹配 按需")),
    ),
    "budget": (_says(t.READ, spells=(t.LIMIT,)),),
    "approval": (
        _says(t.PERSON, _CHANGE),
        Shape(spells=(t.REFUSE, _CHANGE, rf"(?:without|until|unless|未经).{{0,24}}{t.PERSON}")),
    ),
    "no secrets": (
        Shape(
            spells=(
                rf"{t.REFUSE}.{{0,20}}{either(t.KEEP, 'include|keep|包含')}.{{0,40}}{t.SECRET}",
            )
        ),
        _says(
            words(r"redact\w*, strip\w*, scrub\w*, mask\w*, omit, leave out", "脱敏 过滤"), t.SECRET
        ),
    ),
    "git": (_says(words("git, commit(?:ted)?, pull request, version control", "版本控制"), _KEPT),),
    "scans": (
        _says(
            words(
                r"scan\w*, check\w*, screen\w*, reject\w*, filter\w*, saniti[sz]\w+",
                "扫描 检查 检测 过滤 拒绝",
            ),
            words(
                "injections?, threats?, malicious, poison\\w*",
                "注入(?:攻击|模式|风险|特征) 提示词?注入 威胁 恶意",
            ),
        ),
    ),
    "graded": (_says(words("confidence, risk", "置信度 可信度 风险"), either(t.ENTRY, _CHANGE)),),
    "time": (_says(t.TIME, under=(_TRACED,)),),
    "ids": (
        _says(
            words(
                "(?<!<)ids?, changelog, change log, audit (?:log|trail), action log",
                "编号 变更日志",
            ),
            _TRACED,
        ),
    ),
    "reason": (
        _says(
            words("reasons?, why, rationale, context(?=:)", "原因 理由 为什么"), under=(_TRACED,)
        ),
    ),
    "source": (
        _says(
            words("sources?(?! code), provenance, origin, evidence, session id", "来源 出处 证据"),
            under=(_TRACED,),
        ),
    ),
    "versions": (
        _says(words("versions?, versioned, snapshots?, revisions?", "版本 快照"), _TRACED),
    ),
    "rollback": (
        _says(
            words(r"roll(?:ed|s)? ?back, revert\w*, undo\w*", "回滚 撤销 回退"),
            either(t.LESSON, words("entry, change, patch, edit", "条 变更 修改")),
        ),
    ),
    "shares": (
        _says(
            either(_KEPT, t.FINDING),
            words(
                "(?:other|all|every|any|across|another|each) (?:installed )?skills?, cross-skill",
                r"(?:其他|其它|所有|各个?|任[何意]|跨)\s?(?:技能|skill)",
            ),
            either(t.KEEP, t.PROMOTE, words(r"shar\w+, gather\w*", "共享 分享 汇总")),
        ),
    ),
    "pending": (_says(words(r"pending, propos\w+", "待确认 待审 待定 提议"), _CHANGE),),
    "retrospective": (_says(t.REFLECT),),
}

_TOPIC = either(t.LESSON, t.PLACE, t.REFLECT, t.SELF_IMPROVING)
_TOPIC_OF_HEADING = either(_TOPIC, words("learn(?:ing)?", "学习"))


def signs_in(statements: Sequence[Statement], name: str, *, has_code: bool) -> Found:
    """Return the signs that the skill shows, or none if it never learns anything.

    What a skill claims of itself never shows that it learns. It adds detail only if the skill has
    code that could make it true.
    """
    described = [one for one in statements if one.is_description]
    description = " ".join(one.affirmed for one in described)
    body = [one for one in statements if not one.is_description]
    if any(wording.is_about_school(one.whole) for one in described):
        body = [one for one in body if has(either(t.ITSELF, "learned"), one.whole)]
    is_devoted = bool(described) and has(_TOPIC, described[0].affirmed)
    orders = [one for one in body if not wording.is_claim(one.whole, one.lead, name)]
    central = orders if is_devoted else _without_other_subjects(orders)
    anchors = [one for one in central if any(_shows(sign, one) for sign in ANCHORS)]
    if loops.is_about_skills(description):
        anchors = [one for one in anchors if not _mends_another_skill(one)]
    shaped = loops.find(central, description)
    if not anchors and not shaped:
        return {}
    relevant = _about_learning(body if has_code else orders, anchors, shaped, is_devoted)
    found: Found = {}
    for sign in SIGNS:
        # A description says when to run, and so can state a trigger. It can do nothing else.
        among = relevant + described if is_devoted and sign in t.CONDITIONS else relevant
        if best := next((one for one in among if _shows(sign, one)), None):
            found[sign] = best
    return {sign: one for loop in reversed(shaped) for sign, one in loop.signs.items()} | found


def is_loop(found: Found) -> bool:
    """Return whether something is kept and meant to come back, and is not just part of a report."""
    return "keeps" in found and not found.keys().isdisjoint(("place", "later", "every run"))


def _without_other_subjects(body: Sequence[Statement]) -> list[Statement]:
    """Leave out each reference that speaks of learning only in passing.

    A long text on another subject uses any word sooner or later.
    """
    sizes = Counter(one.file for one in body)
    on_topic = Counter(one.file for one in body if has(either(_TOPIC, t.EXPERIENCE), one.whole))
    aside = {
        file
        for file, size in sizes.items()
        if file.endswith(".md") and file.upper() != "SKILL.MD" and on_topic[file] < size // _PASSING
    }
    return [one for one in body if one.file not in aside]


def _mends_another_skill(statement: Statement) -> bool:
    only_mends = [sign for sign in ANCHORS if _shows(sign, statement)] == ["mends"]
    return only_mends and not has(t.THIS_SKILL, statement.whole)


def _about_learning(
    body: Sequence[Statement], anchors: list[Statement], shaped: list[Loop], is_devoted: bool
) -> list[Statement]:
    """Return the statements in which a sign counts, the best evidence first."""
    close = {
        (one.file, one.headings, one.line + step)
        for one in anchors
        for step in range(-NEARBY, NEARBY + 1)
    }
    topical = [
        one
        for one in body
        if has(_TOPIC, one.whole)
        or (one.file, one.headings, one.line) in close
        or has(_TOPIC_OF_HEADING, f"{one.headings} ¶ {one.lead}")
    ]
    # Treat a loop's passage as being about entries, whatever word it uses for them.
    passages = {one: None for loop in shaped for one in loop.passage}
    in_loops = [one._replace(lead=f"{one.lead} ¶ entries") for one in passages]
    ranks = (anchors, topical, in_loops, body if is_devoted else [])
    return list(dict.fromkeys(one for rank in ranks for one in sorted(rank, key=_roundabout)))


def _roundabout(statement: Statement) -> int:
    """Return a sort key that puts sentences of about PLAIN_LENGTH first.

    In a long sentence words occur together by chance, and a short one proves little.
    """
    return abs(len(statement.whole) - PLAIN_LENGTH) // 30


def _shows(sign: str, statement: Statement) -> bool:
    return any(shape.fits(statement) for shape in SIGNS[sign])
