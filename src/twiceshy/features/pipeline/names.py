"""What the stages and the forms' choices are called."""

from twiceshy.core.language import Wording
from twiceshy.features.pipeline.forms import Area, Kind, Severity, Side, Stage

STAGES = {
    Stage.REQUIREMENTS: Wording("Requirements", "需求"),
    Stage.ITERATE: Wording("Iterate", "迭代"),
    Stage.TEST: Wording("Test", "测试"),
    Stage.PITFALLS: Wording("Pitfalls", "暗坑"),
    Stage.AUDIT: Wording("Audit", "审计"),
}
CHOICES: dict[str, Wording] = {
    Severity.LOW: Wording("low", "低"),
    Severity.MEDIUM: Wording("medium", "中"),
    Severity.HIGH: Wording("high", "高"),
    Kind.NORMAL: Wording("normal", "正常"),
    Kind.ERROR: Wording("error", "异常"),
    Kind.BOUNDARY: Wording("boundary", "边界"),
    Side.CORRECTNESS: Wording("Correctness", "正确性"),
    Side.COMPLETENESS: Wording("Completeness", "完整性"),
    Side.ROBUSTNESS: Wording("Robustness", "健壮性"),
    Side.USABILITY: Wording("Usability", "易用性"),
    Side.MAINTAINABILITY: Wording("Maintainability", "可维护性"),
    Area.EXTREME_INPUT: Wording("Extreme input", "极端输入"),
    Area.DEPENDENCIES: Wording("Outside dependencies", "外部依赖"),
    Area.LOGIC: Wording("Logic traps", "逻辑陷阱"),
    Area.BUILD_UP: Wording("Build-up over time", "长期累积"),
    Area.SECURITY: Wording("Compliance and security", "合规与安全"),
}
