"""Installed skills, and their audits."""

from pathlib import Path

from twiceshy.core.errors import TwiceshyError, UsageError
from twiceshy.core.language import tr
from twiceshy.engine.reports.views import Json
from twiceshy.features.audit import skill_audits
from twiceshy.features.audit.rubric import DIMENSIONS, GRADE_NAMES
from twiceshy.features.skills import installed
from twiceshy.hosts.discovery import title_of
from twiceshy.web.visit import Page, Visit

PAGE = 12  # each is audited afresh


def listing(visit: Visit) -> Page:
    every = installed.listing(visit.home, visit.folder)
    start = visit.start(len(every), PAGE)
    skills = [_audited(visit, one) for one in every[start : start + PAGE]]
    return Page(
        "skills.html", {"skills": skills, "start": start, "size": PAGE, "total": len(every)}
    )


def audit(visit: Visit) -> Page:
    every = installed.listing(visit.home, visit.folder)
    if skill := next((one for one in every if one["path"] == visit["path"]), None):
        hosts = list(map(title_of, skill["hosts"]))
        words = {"dimensions": DIMENSIONS, "grades": GRADE_NAMES, "hosts": hosts}
        return Page("skill.html", {"skill": _audited(visit, skill), **words})
    raise UsageError(tr("No such skill is installed.", "没有安装这个技能。"))


def _audited(visit: Visit, skill: Json) -> Json:
    try:
        (report,) = skill_audits.by_rule(visit.home, [Path(skill["path"])])
    except TwiceshyError as error:
        return skill | {"report": None, "verdict": str(error)}
    return skill | {"report": report, "verdict": skill_audits.level_in_words(report)}
