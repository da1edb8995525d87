"""The audit's seven dimensions: what each grade means, and which signs it requires."""

from typing import Literal, NamedTuple, get_args

from twiceshy.core.language import Wording

Grade = Literal["missing", "basic", "meets", "excellent"]
GRADES: tuple[Grade, ...] = get_args(Grade)
MISSING, BASIC, MEETS, EXCELLENT = range(4)
GRADE_NAMES = {
    "missing": Wording("missing", "缺失"),
    "basic": Wording("basic", "基础"),
    "meets": Wording("meets", "达标"),
    "excellent": Wording("excellent", "优秀"),
}


class Need(NamedTuple):
    signs: str  # separated by commas
    least: int = 1
    to_do: Wording = Wording()  # for the needs of `meets`


class Dimension(NamedTuple):
    name: Wording
    means: tuple[Wording, Wording, Wording, Wording]  # a sentence for each grade
    basic: Need
    meets: tuple[Need, ...]
    excellent: tuple[Need, ...]
    gain: Wording


def _to(signs: str, en: str, zh: str, least: int = 1) -> Need:
    return Need(signs, least, Wording(en, zh))


DIMENSIONS = {
    "D1": Dimension(
        Wording("feedback", "反馈"),
        (
            Wording("Nothing about a run is captured.", "没有采集任何运行情况。"),
            Wording(
                "Capturing is mentioned, but not what went wrong in a run.",
                "提到了记录，但没有采集运行中出了什么问题。",
            ),
            Wording(
                "A step captures a run's status, errors or blocks.",
                "有步骤采集运行的状态、错误或阻塞。",
            ),
            Wording(
                "Capture is automatic, with the trajectory, timings or tool counts.",
                "自动采集，并带有轨迹、耗时或工具调用次数。",
            ),
        ),
        Need("keeps, mends, place"),
        (
            _to(
                "captures",
                "End each run by recording its status, turns, errors and blocks.",
                "每次运行结束时，记录状态、轮次、错误和阻塞。",
            ),
        ),
        (Need("automatic"), Need("trajectory")),
        Wording(
            "Improvements start from what happened, not from guesses.", "改进有事实可依，不靠猜测。"
        ),
    ),
    "D2": Dimension(
        Wording("trigger", "触发"),
        (
            Wording("Nothing says when to look back at a run.", "没有说明何时回顾一次运行。"),
            Wording(
                "It looks back always, or on one kind of occasion only.",
                "每次都回顾，或只在一种情况下回顾。",
            ),
            Wording(
                "It states the conditions under which a run is worth analysing.",
                "写明了哪些情况下值得分析。",
            ),
            Wording(
                "Its conditions have numeric limits and skip rules.",
                "触发条件有数值阈值和跳过规则。",
            ),
        ),
        Need("occasion, mends"),
        (
            _to(
                "when failed, when blocked, when slow, when corrected, when repeated",
                "Analyse a run only if it failed, was blocked, or succeeded slowly.",
                "只在运行失败、受阻或虽成功但很慢时才分析。",
                least=2,
            ),
        ),
        (Need("threshold"), Need("skips")),
        Wording(
            "Smooth runs cost nothing, and slow ones are not missed.",
            "顺利的运行没有额外开销，低效的运行也不会漏掉。",
        ),
    ),
    "D3": Dimension(
        Wording("analysis", "分析"),
        (
            Wording("A run yields nothing to act on.", "运行之后没有可据以行动的结论。"),
            Wording("A run yields a free-form summary.", "运行之后只有自由格式的总结。"),
            Wording("Findings are sorted by what to do with them.", "发现会按处理方式分类。"),
            Wording(
                "Findings are sorted, and compared across runs.", "发现会分类，并跨多次运行比较。"
            ),
        ),
        Need("reflects, mends"),
        (
            _to(
                "sorts, promotes, skips",
                "Sort each finding: fix it in the skill, keep it as a lesson, or ignore it.",
                "把每条发现分为三类：修改技能、记为经验、忽略。",
                least=2,
            ),
        ),
        (Need("compares"),),
        Wording(
            "Real faults get fixed, and one-offs do not pile up.",
            "真正的缺陷得到修复，偶发问题不会堆积。",
        ),
    ),
    "D4": Dimension(
        Wording("persistence", "持久化"),
        (
            Wording("Lessons have nowhere to go.", "经验没有存放的地方。"),
            Wording(
                "Lessons are stored, but not both merged and evicted.",
                "经验会保存，但去重和淘汰不齐全。",
            ),
            Wording(
                "Lessons are stored without duplicates, and evicted.",
                "经验保存时会去重，也会淘汰。",
            ),
            Wording(
                "Lessons are merged by meaning, evicted by use or age, or kept in tiers.",
                "经验按语义合并、按使用情况或时间淘汰，或分层保存。",
            ),
        ),
        Need("place, later"),
        (
            _to("keeps", "Write each lesson to a named file.", "把每条经验写入指定的文件。"),
            _to("dedupes", "Look for a duplicate before adding one.", "添加前先查重。"),
            _to("evicts", "Set a limit, and drop the stalest first.", "设定上限，先淘汰最陈旧的。"),
        ),
        (Need("by meaning, by use, tiers", least=2),),
        Wording(
            "Lessons outlast the session and stay short enough to read.",
            "经验在会话结束后仍在，而且不会多到读不完。",
        ),
    ),
    "D5": Dimension(
        Wording("injection", "回注"),
        (
            Wording("Lessons never come back.", "经验不会被再次用到。"),
            Wording(
                "Lessons come back only if someone remembers to look.",
                "只有想起来去看，经验才会被用到。",
            ),
            Wording("Lessons are read on every run.", "每次运行都会读取经验。"),
            Wording(
                "Lessons are chosen by relevance, within a budget.",
                "按相关性挑选经验，并有数量上限。",
            ),
        ),
        Need("recalls, place"),
        (
            _to(
                "every run",
                "Make reading the lessons the first step of every run.",
                "把读取经验作为每次运行的第一步。",
            ),
        ),
        (Need("relevant"), Need("budget")),
        Wording("A mistake that was recorded is not made again.", "记录过的错误不会再犯。"),
    ),
    "D6": Dimension(
        Wording("safety", "安全"),
        (
            Wording(
                "Nothing limits what is learned or changed.", "对学到什么、改动什么没有任何约束。"
            ),
            Wording(
                "There is git, an approval or a no-secrets rule.",
                "有 git、审批或不记录机密的规则。",
            ),
            Wording(
                "Changes wait for a person, and lessons are scanned for injection.",
                "改动要等人确认，经验会经过注入扫描。",
            ),
            Wording(
                "Changes are approved, scanned, and graded by confidence or risk.",
                "改动经过确认和扫描，并按置信度或风险分级。",
            ),
        ),
        Need("approval, no secrets, git, scans"),
        (
            _to(
                "approval",
                "Have changes to the skill wait for a person's yes.",
                "对技能的改动要等人确认。",
            ),
            _to(
                "scans",
                "Scan each lesson for prompt injection before saving it.",
                "保存经验前先扫描提示词注入。",
            ),
        ),
        (Need("graded"),),
        Wording(
            "One bad run or hostile page cannot rewrite the skill.",
            "一次糟糕的运行或一个恶意网页不会改写技能。",
        ),
    ),
    "D7": Dimension(
        Wording("observability", "可观测性"),
        (
            Wording("Changes leave no trace.", "改动没有留下任何痕迹。"),
            Wording("Changes have a git log, ids or dates.", "改动有 git 记录、编号或日期。"),
            Wording(
                "Each change has a time, a reason and a source.", "每次改动都有时间、原因和来源。"
            ),
            Wording(
                "Changes have versions, and one can be rolled back.", "改动有版本，可以单独回滚。"
            ),
        ),
        Need("time, ids, git"),
        (
            _to("time", "Date each change.", "给每次改动标上时间。"),
            _to("reason", "Give the reason for each change.", "写明改动的原因。"),
            _to("source", "Name the run that each came from.", "注明改动来自哪次运行。"),
        ),
        (Need("versions"), Need("rollback")),
        Wording("A harmful lesson can be found and taken back.", "有害的经验可以追查并撤回。"),
    ),
}

LEVELS = {
    "L0": Wording("does not improve", "不会改进"),
    "L1": Wording("repairs itself while running", "运行时自我修复"),
    "L2": Wording("accumulates experience", "积累经验"),
    "L3": Wording("helps other skills", "帮助其他技能"),
}
