"""Is it working? What has been read, learned and given, and what needs attention."""

import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path

from twiceshy.app import faults, launcher, names, settings, setup, status_panel, views
from twiceshy.app.actor import USER, actor
from twiceshy.app.deep import budget
from twiceshy.app.home import Home
from twiceshy.app.views import Json
from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import tr
from twiceshy.core.lessons import Status
from twiceshy.hosts import HOSTS, servers
from twiceshy.hosts.base import Host
from twiceshy.hosts.pieces import Site
from twiceshy.learning import detectors
from twiceshy.memory.projects import project_here
from twiceshy.store import deliveries, evidence, history, lessons
from twiceshy.store.database import get_meta

FAULT_SECONDS = 86_400  # how long one of our own failures is shown after the pass that met it


def status(home: Home, folder: Path) -> Json:
    with home.store(create=False) as db:
        hooked = setup.hooked_sites(home)
        hosts = [_host(home, db, host, hooked) for host in HOSTS.values()]
        panel = status_panel.panel(home, db, folder, time.time())
        given, tokens = deliveries.totals(db)
        last_pass = float(get_meta(db, "last pass") or 0)
        return {
            "home": str(home.folder),
            "hosts": hosts,
            **panel,
            "given": {"lessons": given, "tokens": tokens},
            "redacted": history.safety_totals(db, "redacted"),
            "held": history.safety_totals(db, "held"),
            "last_pass": views.timestamp(last_pass) if last_pass else None,
            "model": budget.status(home, db),
            "last_failure": _last_failure(db, folder),
            "warnings": [*_warnings(home, folder, hosts, last_pass), *_of_upkeep(panel)],
        }


def _host(home: Home, db: sqlite3.Connection, host: Host, hooked: list[Site]) -> Json:
    own = [site for site in hooked if site.host is host]
    reading, heard = history.reading(db, host.name), get_meta(db, f"heard {host.name}")
    return {
        "name": host.name,
        "title": host.title,
        "present": host.is_present,
        "installed": bool(own),
        "projects": [str(site.project) for site in own if site.project],
        "mcp": host.server.standing(own[0] if own else Site(host, home.folder)).value,
        "last_hook": views.timestamp(float(heard)) if heard else None,
        "transcripts": reading.transcripts,
        "events": reading.events,
        "skipped_lines": reading.skipped,
        "format_may_have_changed": bool(reading.barren),
    }


def _last_failure(db: sqlite3.Connection, folder: Path) -> Json | None:
    failure = history.last_failure(db, None if actor() == USER else project_here(db, folder) or "")
    if failure is None:
        return None
    lesson = lessons.get(db, evidence.lesson_of_call(db, failure.host, failure.id) or "")
    if lesson and lesson.status is Status.HELD and actor() != USER:
        return None
    if lesson is None:
        verdict = tr(
            f"It taught nothing, because {failure.verdict}.",
            f"没有从中学到经验，因为{failure.verdict}。",
        )
    elif lesson.status is Status.ACTIVE:
        verdict = tr(f"It is evidence for lesson {lesson.id}.", f"它是经验 {lesson.id} 的证据。")
    elif lesson.status is Status.CANDIDATE:
        verdict = tr(
            f"It is candidate {lesson.id}, not yet a lesson: {lesson.reason}.",
            f"它是候选 {lesson.id}，还不算经验：{lesson.reason}。",
        )
    else:
        verdict = tr(
            f"It belongs to lesson {lesson.id}, which is {lesson.status}: {lesson.reason}.",
            f"它属于经验 {lesson.id}（{names.of(lesson.status)}）：{lesson.reason}。",
        )
    return {
        "host": failure.host,
        "at": views.timestamp(failure.at),
        "command": failure.command,
        "lesson": lesson.id if lesson else None,
        "verdict": verdict,
    }


def _of_upkeep(panel: Json) -> Iterator[str]:
    if steps := ", ".join(panel["failed_steps"]):
        yield tr(
            f"The last upkeep failed at `{steps}`. `twiceshy maintain` tries again, and says why.",
            f"上次维护在 `{steps}` 这一步失败了。`twiceshy maintain` 会重试并说明原因。",
        )


def _warnings(home: Home, folder: Path, hosts: list[Json], last_pass: float) -> list[str]:
    try:
        loaded = settings.load_here(home, folder)
        warnings = [*loaded.warnings, *detectors.load(loaded.config, home.folder).warnings]
    except TwiceshyError as error:
        warnings = [tr(f"{error} Nothing is learned until then.", f"{error}在此之前不会进行学习。")]
    for host in hosts:
        site = Site(HOSTS[host["name"]], home.folder)
        if host["present"] and (obstacle := site.host.hooks.obstacle(site)):
            warnings.append(obstacle)
        if host["format_may_have_changed"]:
            warnings.append(
                tr(
                    f"{host['title']}'s newest transcripts grow but yield no events. "
                    "Its format may have changed; upgrade twiceshy.",
                    f"{host['title']} 最新的会话记录在增长，却读不出任何事件。"
                    "它的格式可能变了，请升级 twiceshy。",
                )
            )
    if any(host["installed"] for host in hosts) and not launcher.works(launcher.path(home)):
        warnings.append(
            tr(
                "The hooks cannot start twiceshy. Run `twiceshy init` to mend that.",
                "钩子无法启动 twiceshy。请运行 `twiceshy init` 修复。",
            )
        )
    is_served = any(host["mcp"] == servers.Standing.REGISTERED for host in hosts)
    if is_served and not launcher.works(launcher.server_path(home)):
        warnings.append(
            tr(
                "The MCP server cannot start. Run `twiceshy init` to mend that.",
                "MCP 服务器无法启动。请运行 `twiceshy init` 修复。",
            )
        )
    if (fault := faults.latest(home)) and fault[0] > last_pass - FAULT_SECONDS:
        at, summary = fault
        warnings.append(
            tr(
                f"Learning failed at {views.timestamp(at)}: {summary} ({home.error_log})",
                f"{views.timestamp(at)} 学习失败：{summary}（{home.error_log}）",
            )
        )
    return warnings
