"""The overview, and the choices of language and theme."""

from datetime import date, datetime
from functools import partial

from twiceshy.core.language import tr
from twiceshy.core.text import counted
from twiceshy.engine import settings
from twiceshy.engine.reports import host_phrasing, progress, trends
from twiceshy.features.guards import record
from twiceshy.setup import status
from twiceshy.web import plots
from twiceshy.web.visit import Done, Page, Visit


def page(visit: Visit) -> Page:
    report, today = status.status(visit.home, visit.folder), datetime.now().astimezone().date()
    weeks, days = trends.weeks(visit.home, today), trends.days(visit.home, today)
    rules_since = partial(record.rows, visit.home, visit.folder)
    return Page(
        "overview.html",
        {
            "report": report,
            "hosts": host_phrasing.worth_showing(report["hosts"]),
            "answers": progress.answers(report["recent"], rules_since),
            "cost": progress.cost(report["recent"]),
            "weeks": weeks,
            "few": trends.FEW_COMMANDS,
            "mistakes": plots.columns(list(map(_of_week, weeks))),
            "tokens": plots.columns(list(map(_of_day, days))),
        },
    )


def choose_language(visit: Visit) -> Done:
    """Change the setting itself, so that a diff is shown in the words that will be written."""
    visit.run(settings.Set(key="language", value=visit["to"]))
    visit.home.load_config()
    return Done(
        visit.back("/"),
        tr(
            "twiceshy now speaks English: here, in the terminal and to your agents.",
            "twiceshy 已改用中文：包括本页、终端和给智能体的内容。",
        ),
    )


def choose_theme(visit: Visit) -> None:
    if visit["to"] in ("light", "dark"):
        settings.keep_page_theme(visit.home, visit["to"])


def _of_week(week: trends.Week) -> plots.Value:
    day = _short(week.monday)
    title = tr(
        f"Week of {day}: {week.repeated:,} in {counted(week.commands, 'command')}",
        f"{day} 起的一周：{week.commands:,} 条命令中有 {week.repeated:,} 次",
    )
    return plots.Value(day, week.rate if week.commands else None, title, week.is_thin)


def _of_day(one: trends.Day) -> plots.Value:
    day = _short(one.day)
    title = tr(f"{day}: {counted(one.tokens, 'token')}", f"{day}：{one.tokens:,} 个 token")
    return plots.Value(day, one.tokens or None, title)


def _short(day: date) -> str:
    return tr(f"{day.day} {day:%b}", f"{day.month}/{day.day}")
