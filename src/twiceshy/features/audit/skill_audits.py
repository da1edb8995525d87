"""`audit`: grading skills, and holding them to a minimum."""

from collections.abc import Sequence
from pathlib import Path

from twiceshy.core.language import tr
from twiceshy.core.text import listed
from twiceshy.engine.home import Home
from twiceshy.features.audit import report, sources
from twiceshy.features.audit.report import Audit, Report
from twiceshy.features.audit.rubric import GRADES, LEVELS
from twiceshy.safety.redact import Redactor


def audits(home: Home, paths: Sequence[Path]) -> list[Audit]:
    redactor = Redactor(home.load_config().config.redact_patterns)
    skills = [sources.read(path) for path in paths]
    return [report.audit(skill, lambda text: redactor.redact(text).text) for skill in skills]


def by_rule(home: Home, paths: Sequence[Path]) -> list[Report]:
    """Grade each skill. This needs no store and no model, and writes nothing."""
    return [one.report(one.grades()) for one in audits(home, paths)]


def failures(found: Report, level: str | None = None, grade: str | None = None) -> list[str]:
    """Return each reason why a check in CI fails."""
    kinds = {problem.kind for problem in found.problems}
    floor = next((points for points, name in enumerate(GRADES) if name == grade), 0)
    low = listed([key for key, verdict in found.grades.items() if verdict.points < floor])
    checks = {
        tr("its front matter is invalid", "元数据头无效"): "front_matter" in kinds,
        tr("it has injection patterns", "含有疑似注入的内容"): "injection" in kinds,
        tr(f"{found.level} is below {level}", f"{found.level} 低于 {level}"): found.level
        < (level or ""),
        tr(f"below `{grade}`: {low}", f"{low} 低于 `{grade}`"): bool(low),
    }
    return [why for why, fails in checks.items() if fails]


def level_in_words(found: Report) -> str:
    if not (partly := found.partly):
        return f"{found.level} {LEVELS[found.level]}"
    lacks, aim = listed(partly.lacks), LEVELS[partly.level]
    return found.level + tr(
        f"; partly {partly.level} ({aim}), lacking {lacks}",
        f"；部分达到 {partly.level}（{aim}），还缺{lacks}",
    )
