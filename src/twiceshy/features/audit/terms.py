"""The words for each part of a learning loop, in English and Chinese. None counts by itself."""

import re
from functools import cache


def has(pattern: str, text: str) -> bool:
    return _compiled(pattern).search(text) is not None


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)  # so that a word also ends where Chinese begins


def words(english: str, chinese: str = "") -> str:
    """Return a pattern for any of these: English separated by commas, and Chinese by spaces."""
    words = "|".join(" ".join(word.split()) for word in english.split(", "))
    return f"(?:\\b(?:{words})\\b" + "".join(f"|{word}" for word in chinese.split()) + ")"


def either(*patterns: str) -> str:
    return f"(?:{'|'.join(patterns)})"


def near(one: str, other: str, reach: int = 60) -> str:
    return either(f"{one}.{{0,{reach}}}{other}", f"{other}.{{0,{reach}}}{one}")


# What is learned. Each kind is likelier than the one before to be something else.
LESSON = words(
    r"lessons?, learnings, (?:an?|the|each|new|reusable|durable) learning, gotchas?, pitfalls?, "
    r"takeaways?, instincts?, known (?:traps|quirks), footguns?, "
    r"reflections?, "
    r"(?:you|was|were|we|i|it|has been|have) (?:just )?learn(?:ed|t), "
    r"what (?:worked|went wrong), "
    r"learn(?:ed|t) (?:pattern|rule|preference|fact|behaviou?r|skill)s?, self-improve\w*, "
    r"(?:user|their) corrections?, corrections?\.md, hard-won",
    "经验 教训 踩坑 踩过的坑 坑点 避坑 心得 学到 学习(?:记录|条目|日志|成果) 反思 错题",
)
DISCOVERY = words(
    r"insights?, corrections?, mistakes?, workarounds?, quirks?, discover(?:y|ies|ed), "
    r"surprises?, heuristics?, annotations?, memories, (?:user|their) (?:preferences?|feedback), "
    r"(?:new|failure|successful|recurring) patterns?, pain points?",
    "纠正 偏好 记忆 规律 新发现 变通",
)
FINDING = either(
    DISCOVERY,
    words(
        r"notes?, patterns?, knowledge, preferences?, observations?, feedback, findings?, "
        r"experiences?, memory, failures?, errors?, fix(?:es)?, rules?",
        "模式 修正 知识 发现 笔记 反馈 错误 失败 规则 问题",
    ),
)
ENTRY = either(LESSON, FINDING, words("entry, entries, items?, records?, ones?", "条目 记录 条"))
PLACE = either(
    r"\b(?:lessons?|learn(?:ings?|ed)|memory|gotchas|pitfalls|corrections|mistakes|experiences?|"
    r"reflections?|retros?)"
    r"[\w -]{0,16}\.(?:md|jsonl?|txt|ya?ml|db)\b",
    r"\b(?:learnings|memory|memories|experiences?|instincts)/",
    words(
        r"(?:long-term|persistent|project|agent|auto)[ -]memory, "
        r"(?:lessons?|learnings?|gotchas|pitfalls|memory)(?: learned)? "
        r"(?:file|section|log|store|bank)",
        r"经验(?:库|文件|池) 记忆(?:库|文件) 长期记忆 错题本 (?:经验|教训|踩坑)\S{0,4}\.md",
    ),
)
THIS_SKILL = words(
    r"(?:this|its own) (?:very )?(?:skill|file|document|guide|playbook|runbook), "
    r"these instructions",
    r"(?:本|此|这个|当前)\s?(?:技能|skill) 本文[件档] 这份(?:文档|说明) 技能本身",
)
ITSELF = either(THIS_SKILL, words(r"the skill, skill\.md", r"该\s?(?:技能|skill) 技能文[件档]"))
RULEBOOK = words(r"(?:agents|claude|soul|tools|gemini)\.md, project rules, instructions? files?")
LATER = words(
    r"(?:future|later|next|subsequent) (?:\w+ )?(?:sessions?|runs?|agents?|times?|invocations?|"
    r"conversations?|readers?|self), across (?:sessions|runs|conversations), from now on, "
    r"re-?(?:discover|learn)\w*, (?:happen|make \w+ \w+|work \w+ out) again",
    "下次 下一次 以后 今后 跨会话 后续(?:会话|任务|运行) 再犯 重复犯 重蹈",
)
REFLECT = words(
    r"retrospectives?, retros?, reflect(?: on)?(?! the), "
    r"self-(?:reflect|review|critique|evaluat)\w*, post-?mortems?, debrief, after-action, "
    r"look back, root[ -]causes?",
    "复盘 反思 回顾 自检 自省 根因 根本原因",
)
SELF_IMPROVING = words(
    r"self-(?:improv|learn|evol|optimi)\w*, continu(?:ous|al)(?:ly)? (?:learn|improv)\w*, "
    r"learn(?:s|ing)? from, improves? (?:itself|through use|over time), memory",
    "自我?(?:改进|学习|进化|优化|迭代) 持续(?:学习|改进) 记忆",
)

# What is done with it.
KEEP = words(
    r"record(?:s|ed|ing)?, (?<!the )(?<!daily )log(?:ged|ging)?(?!\.), "
    r"logs (?:the|an?|each|every|it|what|errors|lessons|learnings), "
    r"append\w*, sav(?:e|es|ed|ing), "
    r"writ(?:e|es|ten|ing), stor(?:e|es|ed|ing), captur(?:e|es|ed|ing), add(?:s|ed)?, "
    r"persist(?:s|ed)?, annotate, jot, note (?:down|it|them|what|any), "
    r"document(?:s|ed)? (?:the|it|what|any), updat(?:e|es|ed), collect(?:s|ed)?, "
    r"extract(?:s|ed)?, codif(?:y|ies|ied), put",
    "记录 记下 记入 记到 写入 写到 写进 写下 写回 追加 保存 存入 存储 存放 沉淀 添加 更新 收集 "
    "采集 捕获 提取 提炼",
)
READ = words(
    r"read(?:s|ing)?, load(?:s|ed|ing)?, consult\w*, check(?:s)?, review, search(?:es)?, "
    r"recall\w*, retriev\w+, inject(?:s|ed)?, look (?:up|at|through), grep, cat, skim, appears?, "
    r"surfaced?, query",
    "读取 阅读 先读 读一?[遍下] 加载 载入 查阅 查看 检索 搜索 搜寻 注入 召回 参考 先查",
)
CONSULT = either(
    READ,
    words(
        r"open, look in, go(?:ing)? through, refer to, follow, obey, apply, scan, see, use, show, "
        r"list, get, fetch",
        "读 查 看 翻 打开 对照 按照 遵[守循]",
    ),
)
ADD = either(
    KEEP,
    words(
        r"note(?!:), insert, enter, merge, fold, sync, publish, contribute, describe, remember, "
        r"retain, extend, file (?:it|them), leave a",
        "补[充到进上入] 加[入到进] 放[入到进] 存[到进为成] 登记 新增 同步 并入 收录 "
        "记[住在进] 写[在成]",
    ),
)
MEND = words(
    r"updat(?:e|es|ed), fix(?:es)?, patch(?:es|ed)?, edit(?:s)?, correct, amend, revise, mend, "
    r"improve, rewrite, modify, chang(?:e|es), refine, sharpen",
    "更新 修正 修复 修改 修补 改进 改写 补丁 优化",
)
PROMOTE = words(
    r"promot\w+, turn\w* (?:\S+ ){1,4}into (?:an? )?(?:\w+ )?(?:rule|skill|guidance)s?, "
    r"graduat\w+, elevat\w+",
    "升级 提升 晋升 升格 固化",
)
WRITE = either(
    ADD,
    MEND,
    PROMOTE,
    words(
        r"creat(?:e|es|ing), generat(?:e|es|ing), draft, distill?s?, packag(?:e|es), propose, "
        r"encode, turn, convert, author, apply(?= (?:\S+ ){1,3}to)",
        "创建 新建 生成 做成 整理[成为到进] 封装 转化?[成为]",
    ),
)
SORT = words(
    r"decide, label (?:each|the|it), "
    r"classif\w+, categori[sz]\w+, triage\w*, sort (?:each|every|them|the), rout(?:e|es|ing)",
    "分类 归类 分为 分成 分流 分拣 判断",
)
EVICT = words(
    r"prun\w+, evict\w*, archiv\w+, delet\w+, remov\w+, drop(?:s|ped)?, expir\w+, retir\w+, "
    r"demot\w+, decay\w*, trim\w*, fifo, lru, purg\w+",
    "淘汰 归档 删除 删掉 去掉 移除 清理 降级 过期 衰减 修剪",
)
MERGE = words(r"merg\w+, consolidat\w+, combin\w+, fold", "合并 整合 归并")
SIMILAR = words(
    r"similar\w*, semantic\w*, overlap\w*, related, meaning", "相似 类似 语义 同类 相近 同义"
)

# When.
CONDITION = words("if, when, whenever, unless, optional(?:ly)?", "如果 若 如有 当 可选 必要时")
WHEN = words(
    r"if, when, whenever, after(?:wards)?, once, upon, on, triggers?, signals?, should (?:an?|the)",
    "如果 若 如有 当 时 后 触发 信号 适用 一旦 就 →",
)
FAILED = words(
    r"fail\w*, errors?, mistakes?, exceptions?, crash\w*, broke, bugs?, went wrong, gotchas?, "
    r"exit code",
    "失败 错误 报错 出错 异常 踩坑",
)
BLOCKED = words(r"block(?:ed|ers?|s), stuck, denied, dead ends?", "阻塞 受阻 卡住 被拦 阻断")
SLOW = words(
    r"slow\w*, too (?:long|many), retr(?:y|ies|ied), (?:\d+|many|several|multiple)\+? "
    r"(?:turns|attempts|tries|tool calls|minutes), turns? ?>=?, trial[ -]and[ -]error, "
    r"long investigation, more than \w+ minutes",
    r"耗时 太慢 过慢 重试 多次尝试 轮[次数] \d+.?轮 低效 好几次 弯路 试错",
)
CORRECTED = words(
    r"corrects?(?= (?:you|me|the agent)), corrected, corrections?, pushe?s? back, rejects, "
    r"disagrees, "
    r"(?:user|owner|reviewer|human|person|they)s? (?:\w+ ){0,2}"
    r"(?:steer\w*|overr[io]de\w*|overrul\w+|reject(?:s|ed)|rewr[io]tes?|edit(?:s|ed)|revert\w*|"
    r"undo\w*|complain\w*|disagree\w*|objects|steps? in|interven\w+|redirect\w*|says \Wno), "
    r"(?:was|is|were|be|gets?) (?:rejected|overruled|sent back), "
    r"(?:your|the) (?:guess|estimate|prediction|assumption) (?:was|is) (?:wrong|off)",
    "纠正 指正 指出.{0,4}错 修正信号 不满意 返工 [打退驳]回 否决 (?:被|用户)(?:改动|修改了|"
    "改了) 不是这样",
)
REPEATED = words(
    r"recurr?\w*, repeat(?:s|ed|edly), (?:\d+\+?|two|three|multiple|several) (?:or more )?"
    r"(?:times|occurrences|sessions|runs), twice, "
    r"more than once, same (?:\w+ )?(?:mistake|error|failure|issue|problem)",
    r"重复出现 反复 多次 再次出现 复发 [\d两三].?次",
)
CONDITIONS = {
    "when failed": FAILED,
    "when blocked": BLOCKED,
    "when slow": SLOW,
    "when corrected": CORRECTED,
    "when repeated": REPEATED,
}
OUTDATED = words(
    r"outdated, out of date, stale, obsolete, wrong, incorrect, inaccurate, no longer, drift\w*, "
    r"missing, differently, differs, misle[ad]\w*",
    "过时 失效 不正确 有误 不准确 不符 遗漏 不再适用",
)
# What shows that something came out of doing the work, and was not known beforehand.
EXPERIENCE = either(
    CORRECTED,
    words(
        r"lessons? learned, learnings, (?:you|was|were|we|i|it|have) (?:just )?learn(?:ed|t), "
        r"learn(?:s|ing)? from, trial[ -]and[ -]error, workarounds?, dead ends?, hard-won, "
        r"non-obvious, surpris(?:ed|es|ing), misle(?:d|ading), "
        r"(?:figured|worked|found|turned) out, (?:that|what|which) (?:finally )?(?:worked|failed), "
        r"went (?:wrong|well), (?:you|was|were) (?:\w+ )?(?:discover|overlook|miss)(?:ed)?, "
        r"(?:first|obvious) (?:attempt|approach|try), found a way, run into, "
        r"(?:same|repeated|recurring) (?:\w+ )?(?:mistake|comment|feedback|failure|pain)s?, "
        r"would have (?:prevented|avoided|saved|helped), friction, "
        r"(?:review|scan|analy[sz]e|go over|reflect on|mine) (?:the|this) "
        r"(?:\w+ )?(?:conversation|session|transcript)s?",
        "教训 踩[过了]?的?坑 学到 摸索 试错 弯路 跑通 才成功 误导 试了 (?:同样的?|同一个?)错误 "
        "(?:总结|提炼|沉淀|积累).{0,4}经验 (?:回顾|通读|分析|复盘).{0,4}(?:对话|会话)",
    ),
)
UNEXPECTED = words(
    r"not obvious, says \Wno, did(?: not|n't) (?:work|expect|know)", "不是这样 不满意 没想到"
)
# Each of these is common in any skill. Several together are rare, except where a skill learns.
THEMES = {
    "experience": EXPERIENCE,
    "trouble": either(
        FAILED,
        BLOCKED,
        OUTDATED,
        words(
            r"flaky, unexpected\w*, trouble, problems?, break\w*, traps?, badly, poorly",
            "故障 毛病 问题 不对 [做犯搞]错 错在",
        ),
    ),
    "feedback": words(
        r"feedback, ratings?, prefer\w+, tastes?, likes, dislik\w+, critici\w+, objections?, "
        r"(?:user|their|owner)(?:'s)? (?:edits|changes|choices?|comments|reactions?)",
        "反馈 意见 批评 评分 偏好 喜好 口味 习惯 改过 审校 吐槽",
    ),
    "discovery": words(
        r"discover\w*, figur\w+ out, solv(?:e|es|ed), undocumented, encounter\w*, notic(?:e|ed), "
        r"reali[sz]e\w*, stumbl\w+, c[oa]me across, met, hit, you (?:find|found|spot), "
        r"new (?:one|kind|case|trick|technique|way)s?",
        "发现 遇到 碰到 解决 搞定 找到",
    ),
    "effort": either(
        SLOW,
        REPEATED,
        words(r"struggl\w+, had to, cost you, wasted, tricky, took", "费了 折腾 棘手"),
    ),
    "later": either(LATER, words("future, carry over, accumulat\\w+", "将来 日后 复用 积累 沉淀")),
    "knowledge": either(
        LESSON,
        words(
            r"reusable, knowledge, know-how, insights?, heuristics?, wisdom, tips?, tricks?, "
            r"causes?, remed(?:y|ies), solutions?, the fix, techniques?, playbooks?, journal",
            "知识 办法 诀窍 技巧 窍门 原因 对策 解法 做法 手册 规律",
        ),
    ),
    "looking back": either(
        REFLECT,
        words(
            r"(?:this|the|each|finished|past|last|recent) (?:\w+ )?(?:sessions?|conversations?|"
            r"runs), "
            r"transcripts?, chat (?:logs?|history), track record, afterwards, before you finish, "
            r"in hindsight, "
            r"(?:after|end of) (?:the|a|each|every) (?:task|run|job|use)",
            "本次对话 会话 使用情况 [完束]之?后 之后 事后 收尾",
        ),
    ),
    "learning": either(
        rf"(?!memory){SELF_IMPROVING}",  # "memory" alone often means a computer's
        words(r"learn\w*, evol\w+, remember\w*, improvements?", "学习 进化 改进 记住"),
    ),
}
ALWAYS = words(
    r"(?:every|each) (?:new )?(?:run|session|time|task|invocation|use|start), always, "
    r"(?:at|on) (?:the )?(?:session )?(?:start|beginning|startup|activation|load), "
    r"session ?start, "
    r"before (?:you |any |each |every |doing )?"
    r"(?:start|begin|run|work|anything|task|act|proceed)\w*, "
    r"before (?:major|repeating|you), begin by, start by, automatically, first step, step [01], "
    r"first",
    "每次 始终 总是 开始[时前] 开始.{0,4}前 启动时 激活时 执行前 运行前 任务前 自动 首先 第一步",
)
TRIVIAL = words(
    r"one-?offs?, one-time, trivial, transient, typos?, routine, noise, obvious, flukes?, "
    r"smoothly, nothing (?:new|notable|worth|to), (?:one|single) task, too specific",
    "一次性 偶发 偶然 琐碎 临时性 噪[声音] 顺利 简单的?任务 只此一",
)
REFUSE = either(
    words(
        r"never, not, no, drop, nowhere, skip\w*, ignor\w+, discard\w*, avoid, only report",
        "不 勿 禁止 跳过 忽略 丢[弃掉] 仅报告 只报告",
    ),
    r"n't\b",
)
NUMBER = either(
    r"(?:[<>≥≤]=?|\b(?:over|more than|at "
    r"least|exceeds?|after|threshold\W{1,3})|超过|至少|大于|达到|阈值.?) ?\d",
    r"\d\+? ?(?:or more |(?:turns|times|attempts|occurrences|tool calls|failures)\b|[次轮])",
)
LIMIT = either(
    r"(?:[<≤]=?|\b(?:at most|up to|top|max\w*|limit\w*|cap\w*|under|last|latest|only the)\b[a-z "
    r"=:-]{0,16}"
    r"|最多|不超过|上限.?|最近|前) ?\d",
    words(r"budget", "预算"),
)
PERSON = words(
    r"approv\w+, confirm\w*, consent, sign-?off, permission, "
    r"ask(?:s|ing)? (?:the user|first|before), (?:human|user|manual) review, "
    r"(?:user|human) (?:agrees|accepts|says yes), user's (?:ok|yes), go-ahead",
    "确认 批准 审批 同意 人工审核 询问 过目",
)
TIME = words(
    r"date[ds]?, timestamps?, yyyy\S*, iso-8601, logged(?=:), datetime, time(?=[,:])", "日期 时间"
)
AGED = words(
    r"unused, oldest, older, stale, least, inactive, \d+ (?:days|weeks|months), "
    r"(?:not|never) (?:been )?used",
    r"未被?使用 最旧 最早 最老 最久 陈旧 \d+.?(?:天|周|个月)",
)
SECRET = words(
    "secrets?, credentials?, passwords?, tokens, api keys?, sensitive, pii, personal data",
    "密钥 凭据 凭证 密码 令牌 敏感 隐私",
)
