"""What a statement must say to show one part of a learning loop."""

import re
from functools import cache
from typing import NamedTuple

from twiceshy.features.audit import terms as t
from twiceshy.features.audit.statements import Statement
from twiceshy.features.audit.terms import either, near, words


class Shape(NamedTuple):
    says: tuple[str, ...] = ()  # all of these, outside any denial
    under: tuple[str, ...] = ()  # and these, there or in its lead
    spells: tuple[str, ...] = ()  # and these, denied or not: some rules are prohibitions

    def fits(self, statement: Statement) -> bool:
        around = f"{statement.lead} ¶ {statement.affirmed}"
        texts = (statement.affirmed, around, statement.whole)
        return all(has(one, text) for some, text in zip(self, texts, strict=True) for one in some)


def has(pattern: str, text: str) -> bool:
    return _compiled(pattern).search(text) is not None


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def _says(*patterns: str, under: tuple[str, ...] = (), spells: tuple[str, ...] = ()) -> Shape:
    return Shape(patterns, under, spells)


_KEPT = either(t.LESSON, t.PLACE)
_LEARN = either(t.KEEP, t.REFLECT, t.SELF_IMPROVING)
_RECALLED = either(_KEPT, words("annotations, notes, memories, mem", "记忆 历史 笔记"))
_CHANGE = either(t.MEND, t.PROMOTE, t.KEEP, t.EVICT, words("edits?, diff, proposals?", "变更"))
_TRACED = either(t.ENTRY, t.KEEP, words("changes?, changelog, format, template", "变更 格式 模板"))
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
        f"when {name}": (
            _says(condition, under=(t.WHEN, _LEARN)),
            _says(condition, under=(words("use when, when to use, triggers?", "适用 何时 触发"),)),
        )
        for name, condition in {
            "failed": t.FAILED,
            "blocked": t.BLOCKED,
            "slow": t.SLOW,
            "corrected": t.CORRECTED,
            "repeated": t.REPEATED,
        }.items()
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
    "sorts": (_says(t.SORT, under=(t.ENTRY,)),),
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
            words("already, existing", "已有 已存在"),
            t.ENTRY,
            words("update, skip, link, bump, increment", "更新 跳过"),
        ),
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
        _says(words(r"redact\w*, strip\w*, scrub\w*, mask\w*", "脱敏 过滤"), t.SECRET),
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
