"""Review a skill's runs: automatically after a pass, or by hand with a note and a rating."""

import secrets
import sqlite3
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from twiceshy.core.config import Config
from twiceshy.core.errors import TwiceshyError, UsageError
from twiceshy.core.language import Wording, tr
from twiceshy.detect.safety_gate import Screen
from twiceshy.engine import faults, operation
from twiceshy.engine.autonomy import Risk
from twiceshy.engine.decisions import new_lessons
from twiceshy.engine.home import Home
from twiceshy.engine.operation import Operation, Plan, Rehearsed
from twiceshy.engine.reports.views import Json
from twiceshy.features.skills import (
    classify_runs,
    installed,
    lessons_file,
    own_skill,
    requests,
    run_queries,
    shared_folder,
    skill_lessons,
)
from twiceshy.features.skills.change_plans import Patch
from twiceshy.features.skills.classify_runs import Category, Sorted
from twiceshy.features.skills.installed import Skill
from twiceshy.features.skills.lessons_file import NOTE
from twiceshy.features.skills.run_queries import CLOSED, Run
from twiceshy.hook.skill_reads import is_name
from twiceshy.hosts.skill import NAME
from twiceshy.safety import threats
from twiceshy.store import journal, projects, proposals, skill_loads

MOST_RUNS = 10  # that one retrospective looks at, beside those that are new
RATED_WITHIN = 86_400  # a rating is of the latest run, unless that is older than this


class Feedback(NamedTuple):
    note: str = ""
    category: Category = Category.LESSON
    rating: int = 0


def of_new_runs(home: Home, db: sqlite3.Connection) -> None:
    config, new = home.load_config().config, defaultdict(list)
    for run in run_queries.new(db):
        new[run.skill].append(run)
    for name, runs in new.items():
        try:
            for run in (one for one in runs if classify_runs.is_worth_it(one, config)):
                if skill := classify_runs.skill_of(db, run):
                    found = classify_runs.findings(db, config, skill, [run])
                    classify_runs.act(db, skill, found)
        except shared_folder.BusyError:
            continue  # its runs stay new for the next pass
        except TwiceshyError as error:  # one skill's file must not hold up the others
            faults.record(home, error)
        run_queries.mark_looked_at(db, name)


def of_own_skill(home: Home, db: sqlite3.Connection) -> None:
    config = home.load_config().config
    tops = [Path(one.root).expanduser() for one in projects.every(db).values() if one.root]
    copies = [one for one in installed.every(db, tops) if one.name == NAME]
    runs = run_queries.of_skill(db, NAME)[-MOST_RUNS:]
    for skill in copies:
        classify_runs.act(db, skill, classify_runs.findings(db, config, skill, runs))
    if copies:
        own_skill.review(home, db, copies)


@dataclass
class Retro(Rehearsed):
    """Look back at a skill's latest runs, with the feedback that was given by hand."""

    name: str
    here: Path
    given: Feedback
    waits_for_pass = True

    def change(self, home: Home, db: sqlite3.Connection) -> Json:
        config, skill = home.load_config().config, _named(db, self.name, self.here)
        given = self.given._replace(note=_screened(self.given, config))
        if given.rating:
            _rate(db, skill, given.rating)
        runs = run_queries.of_skill(db, skill.name)
        found = classify_runs.findings(db, config, skill, runs[-MOST_RUNS:])
        classify_runs.act(db, skill, found)
        if given.note:
            found.insert(0, _noted(home, db, skill, given))
        return {
            "name": skill.name,
            "path": str(skill.files[0]),
            "use": run_queries.summary(runs),
            "runs": [
                run_queries.view(one) | {"analysed": classify_runs.is_worth_it(one, config)}
                for one in runs[-MOST_RUNS:]
            ],
            "findings": list(map(_view, found)),
            "lessons_file": str(shared_folder.file_of(skill.name)),
            "lessons": _kept(skill, config),
            "own_check": own_skill.view(db, skill) if skill.name == NAME else None,
        }


class KeepNote(Operation[None]):
    """Keep a `note` among the lessons of the skill `name`."""

    action, request = (
        skill_lessons.KEEP,
        Wording("keep this lesson for a skill", "为技能保存这条经验"),
    )

    def plan(self, home: Home, db: sqlite3.Connection) -> Plan[None]:
        name = self.detail["name"]
        note = tr(
            f"It would be given to every agent that loads the skill {name}.",
            f"此后每个加载技能 {name} 的智能体都会收到它。",
        )
        return Plan(None, note, text=self.detail["note"])

    def apply(self, home: Home, db: sqlite3.Connection, work: None) -> Json:
        name, line = self.detail["name"], skill_lessons.Line(NOTE, self.detail["note"], time.time())
        why = Wording(f"{name}: a note after a run", f"{name}：一次运行之后的备注")
        result = (
            skill_lessons.keep(db, name, [line], why)[0]
            if is_name(name)
            else skill_lessons.Result.NO_ROOM
        )
        # A retrospective reports a full file. An approval fails, so that its proposal stays.
        if result is skill_lessons.Result.NO_ROOM and "by" in self.detail:
            raise TwiceshyError(
                tr(
                    f"There is no room for it among the lessons of {name}. "
                    f"`twiceshy skill retro {name}` names their file.",
                    f"{name} 的经验已经满了。`twiceshy skill retro {name}` 会给出文件的位置。",
                )
            )
        return {"result": result}


def _named(db: sqlite3.Connection, name: str, here: Path) -> Skill:
    """Find the skill: an installed one by name, or else a folder here, or a plugin's."""
    try:
        skill = installed.named(db, name, here)
    except UsageError:
        if name and is_name(name) and (here / name).is_dir():
            skill = installed.named(db, f"./{name}", here)
        elif (runs := run_queries.of_skill(db, name)) and (
            one := classify_runs.skill_of(db, runs[-1])
        ):
            skill = one
        else:
            raise
    if not is_name(skill.name):
        raise UsageError(
            tr(
                f"{skill.name!r} cannot be a skill's name. Give its folder one of letters, digits "
                "and hyphens.",
                f"{skill.name!r} 不能作为技能的名字。请用字母、数字和连字符为它的文件夹命名。",
            )
        )
    return skill


def _screened(given: Feedback, config: Config) -> str:
    if not given.note.strip():
        return ""
    note = new_lessons.screened(Screen(config.redact_patterns), given.note)
    if given.category is Category.ONE_OFF:
        return threats.defuse(note)
    kinds = threats.scan(given.note)
    why = str(threats.suspicion(kinds)) if kinds else ""
    if why := why or (
        skill_lessons.objection(note, config) if given.category is Category.LESSON else ""
    ):
        raise TwiceshyError(
            tr(
                f"The note was not kept, because {why}. Reword it.",
                f"这条备注没有保存，因为{why}。请改写后再试。",
            )
        )
    return threats.defuse(note)


def _rate(db: sqlite3.Connection, skill: Skill, rating: int) -> None:
    """Rate the latest run, or record a run for the rating if there is no recent one."""
    now, latest = time.time(), run_queries.of_skill(db, skill.name)[-1:]
    if latest and now - latest[0].ended < RATED_WITHIN:
        run = latest[0]
    else:
        run = Run(new_lessons.COMMAND_LINE, secrets.token_hex(8), skill.name, "", now)
        run.is_open = CLOSED
        skill_loads.add(db, skill_loads.Load(run.host, run.id, run.id, "", now, skill.name, ""))
    run.rating = rating
    run_queries.save(db, run)


def _noted(home: Home, db: sqlite3.Connection, skill: Skill, given: Feedback) -> Sorted:
    found = Sorted(given.category, given.note)
    if given.category is Category.ONE_OFF:
        return found
    asked: Operation[Any] = KeepNote(name=skill.name, note=given.note)
    if given.category is Category.STEP:
        request = classify_runs.request(skill, Patch(given.note), None)
        asked = requests.operation_for(request, home.load_config().config)
        asked.risk = Risk.DOUBTFUL
    outcome = operation.perform(home, db, asked, journal.current_actor())
    found.result = outcome.report.get("result", skill_lessons.Result.KNOWN)
    for id in outcome.proposals:
        proposals.undecline(db, id)  # asking again overrides an earlier refusal
        found.result, found.proposal = "proposed", id
    return found


def _view(one: Sorted) -> Json:
    return {
        "category": one.category,
        "text": one.text,
        "reason": one.why or None,
        "result": one.result,
        "lesson": one.lesson.id if one.lesson else None,
        "proposal": one.proposal,
    }


def _kept(skill: Skill, config: Config) -> list[Json]:
    """Report the kept lessons, without quoting a withheld one, since an agent may read it."""
    found = []
    for entry in lessons_file.entries(skill_lessons.read(shared_folder.file_of(skill.name)).before):
        why = skill_lessons.objection(entry.text, config)
        text = None if why else skill_lessons.plain(entry.text, config)
        found.append({"line": entry.first + 1, "text": text, "withheld": why or None})
    return found
