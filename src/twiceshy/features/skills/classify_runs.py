"""Sorting what went wrong in a skill's runs: a step to mend, a lesson, or a one-off."""

import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import msgspec

from twiceshy.core.config import Config
from twiceshy.core.errors import TwiceshyError
from twiceshy.core.events import Outcome
from twiceshy.core.language import Wording, tr
from twiceshy.core.lessons import Lesson, Scope, Status
from twiceshy.core.text import shorten
from twiceshy.features.skills import (
    installed,
    requests,
    run_queries,
    skill_lessons,
    steps,
    text_patches,
)
from twiceshy.features.skills.change_plans import PATCH, Patch
from twiceshy.features.skills.installed import Skill
from twiceshy.features.skills.run_queries import Ending, Run
from twiceshy.hook import split
from twiceshy.hook.recall import SHELL_MOVED
from twiceshy.hook.skill_match import fold
from twiceshy.safety.rules.base import REDACTED, TOKEN
from twiceshy.store import evidence, lessons, projects, proposals

MOST_ONE_OFFS = 5  # of one run
_REPEATED = 3


class Category(StrEnum):
    STEP = "step"
    LESSON = "lesson"
    ONE_OFF = "one-off"


@dataclass
class Sorted:
    category: Category
    text: str
    why: str = ""  # why it is a one-off
    lesson: Lesson | None = None
    patch: Patch | None = None
    result: str = "reported"
    proposal: str | None = None


def is_worth_it(run: Run, config: Config) -> bool:
    is_rough = run.status is not Ending.OK or run.mistakes or run.blocks
    return bool(is_rough) or run.turns > config.skill_slow_turns


def findings(
    db: sqlite3.Connection, config: Config, skill: Skill, runs: Sequence[Run]
) -> list[Sorted]:
    """Return each finding once, from the runs that are worth analysing."""
    found: dict[str, Sorted] = {}
    history = run_queries.of_skill(db, skill.name)
    for run in (one for one in runs if is_worth_it(one, config)):
        taught = evidence.in_session(db, run.session, run.at, run.ended)
        for lesson in filter(None, (lessons.get(db, id) for id in dict.fromkeys(taught.values()))):
            if lesson.id not in found and (lesson.status is Status.ACTIVE or not lesson.is_said):
                found[lesson.id] = _sorted(db, config, skill, lesson, history)
        for text, why in list(_mishaps(db, config, run, set(taught)))[-MOST_ONE_OFFS:]:
            found[text] = Sorted(Category.ONE_OFF, text, why)
    return sorted(found.values(), key=lambda one: list(Category).index(one.category))


def _sorted(
    db: sqlite3.Connection, config: Config, skill: Skill, lesson: Lesson, runs: Sequence[Run]
) -> Sorted:
    text = str(lesson.text)
    if lesson.status is not Status.ACTIVE:
        why = str(lesson.reason) or tr("its lesson is not active", "对应的经验没有生效")
        # An agent may be reading, so no advice is given that has not been confirmed.
        cause = "" if lesson.status is Status.HELD else str(lesson.cause)
        shown = f"[{lesson.id}] {cause}".strip()
        return Sorted(Category.ONE_OFF, shown, why, lesson)
    seen = evidence.of_lesson(db, lesson.id, 200)
    within = [
        (run.id, one)
        for run in runs
        for one in seen
        if one.session == run.session and run.at <= one.at <= run.ended
    ]
    holds_for_all = lesson.scope is not Scope.PROJECT or lesson.recall.portable
    if holds_for_all or {run.project for run in runs if run.turns} <= set(lesson.projects):
        for _, one in reversed(within):
            if (
                one.fix
                and one.claim == lesson.claim
                and (patch := _patch(config, skill, one.command, one.fix.command, lesson))
            ):
                return Sorted(Category.STEP, text, "", lesson, patch)
    own = steps.programs(skill.document)
    is_about_it = any(not own.isdisjoint(_makers(one.command)) for _, one in within) or (
        lesson.is_said and f" {fold(skill.name)} " in f" {fold(text)} "
    )
    is_the_shells = any(one.condition == SHELL_MOVED for one in lesson.recall.triggers)
    if is_the_shells or (not is_about_it and len({id for id, _ in within}) < 2):
        why = tr("it is not about this skill's steps", "它与这个技能的步骤无关")
    elif text_patches.has_pitfall(skill.document.text, text) or any(
        one.fix
        and one.fix.command != one.command
        and steps.has(skill.document, one.fix.command)
        and not steps.has(skill.document, one.command)
        for _, one in within
    ):
        why = tr("the skill says so already", "技能里已经写明了")
    else:
        why = skill_lessons.objection(text, config)
    return Sorted(Category.ONE_OFF if why else Category.LESSON, text, why, lesson)


def _makers(command: str) -> set[str]:
    """Return a command's programs, less those that nearly every skill and run uses, as `ls`."""
    return set(split.programs(command)) - {"cat", "cd", "echo", "find", "grep", "ls", "sed"}


def _patch(config: Config, skill: Skill, wrong: str, right: str, lesson: Lesson) -> Patch | None:
    """Return a patch for the finding, unless a plugin's next update would replace it."""
    is_whole = not right.endswith("...") and REDACTED not in right and TOKEN not in right
    is_plugins = "plugins" in skill.files[0].parts and not skill.hosts
    if is_plugins or not (wrong and right != wrong and is_whole) or lesson.recall.host:
        return None
    before = skill.document.text
    after = steps.mended(skill.document, wrong, right) if right else before
    if after == before:
        return None
    patch = Patch(
        "", *text_patches.difference(*(one.replace("\r\n", "\n") for one in (before, after)))
    )
    try:
        request(skill, patch, lesson).plan(config)
    except TwiceshyError:
        return None
    return patch


def request(skill: Skill, patch: Patch, lesson: Lesson | None) -> requests.Request:
    why = Wording("a note after a run", "一次运行之后的备注")
    if lesson:
        why = Wording(
            f"the step failed in a run, and this worked [{lesson.id}]",
            f"这一步在运行中失败了，改成这样才成功 [{lesson.id}]",
        )
    return requests.Request(PATCH, skill, why, patch)


def _mishaps(
    db: sqlite3.Connection, config: Config, run: Run, taught: set[str]
) -> Iterator[tuple[str, str]]:
    made = run_queries.calls_in(db, run)
    for id, command, outcome, verdict in made:
        if id not in taught and (verdict or outcome == Outcome.NOT_RUN):
            why = str(msgspec.json.decode(verdict, type=Wording)) if verdict else ""
            stopped = tr("it was refused or cancelled", "它被拒绝或取消了")
            yield (
                f"`{shorten(command, 80)}`",
                why or (tr("it failed", "它失败了") if verdict else stopped),
            )
    if run.turns > config.skill_slow_turns:
        why = tr("no command stands out", "没有哪条命令特别突出")
        for command, times in Counter(one[1] for one in made).most_common(1):
            if times >= _REPEATED:
                command = shorten(command, 80)
                why = tr(f"`{command}` ran {times} times", f"`{command}` 运行了 {times} 次")
        yield tr(f"A run took {run.turns} turns", f"一次运行用了 {run.turns} 轮"), why


def act(db: sqlite3.Connection, skill: Skill, found: Sequence[Sorted]) -> None:
    """Propose the findings' patches, and keep their lessons with the skill.

    A changed step always waits for review. If it was declined, it is kept as a lesson instead.
    """
    for one in found:
        if one.patch:
            made = requests.propose(db, request(skill, one.patch, one.lesson))
            if proposals.get(db, made):
                one.result, one.proposal = "proposed", made
            elif one.lesson:
                one.category = Category.LESSON
    due = [(one, one.lesson) for one in found if one.category is Category.LESSON and one.lesson]
    why = Wording(f"{skill.name}: learned from its runs", f"{skill.name}：从它的运行中学到")
    lines = [skill_lessons.line_of(db, lesson) for _, lesson in due]
    results = skill_lessons.keep(db, skill.name, lines, why) if lines else []
    for (one, _), result in zip(due, results, strict=True):
        one.result = result


def skill_of(db: sqlite3.Connection, run: Run) -> Skill | None:
    """Return the skill that the run used, or None if it is not on this machine."""
    project = projects.every(db).get(run.project)
    here = Path(project.root).expanduser() if project and project.root else Path.home()
    if run.path:
        with suppress(TwiceshyError, OSError):
            return installed.named(db, run.path, here)
    found = [one for one in installed.every(db, [here]) if one.name == run.skill]
    return max(found, key=lambda one: run.host in one.hosts, default=None)
