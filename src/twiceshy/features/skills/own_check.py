"""Checking a text of our own skill: its front matter, its audit, and its trigger cases.

No model is asked. A case shows only what the description's words would do, not what an agent does.
"""

import tomllib
from collections.abc import Iterator
from importlib import resources
from pathlib import Path
from typing import Literal, NamedTuple

from twiceshy.core.language import tr
from twiceshy.features.audit import report, sources
from twiceshy.features.audit.report import Report
from twiceshy.features.skills import cues
from twiceshy.hook import skill_match
from twiceshy.hosts.skill import NAME
from twiceshy.hosts.skill_document import Document

How = Literal["matched", "described", "silent"]


class Case(NamedTuple):
    prompt: str
    should_fire: bool
    how: How

    @property
    def passes(self) -> bool:
        return (self.how != "silent") == self.should_fire


class Check(NamedTuple):
    audit: Report
    cases: list[Case]

    def faults(self) -> list[str]:
        problems = (one.message for one in self.audit.problems if one.kind != "unknown_key")
        return [*problems, *(_miss(one) for one in self.cases if not one.passes)]


def check(folder: Path) -> Check:
    skill = sources.read(folder)
    audit = report.audit(skill, str)
    return Check(audit.report(audit.grades()), list(cases(skill.document)))


def worsened(before: Check, after: Check) -> list[str]:
    """A fault that was there already does not hold up a change that may be mending another."""
    known = before.faults()
    found = [one for one in after.faults() if one not in known]
    for key, now in after.audit.grades.items():
        if now.points < (was := before.audit.grades[key]).points:
            found.append(
                tr(
                    f"Its audit falls from {was.grade} to {now.grade} in {key}.",
                    f"审计中的 {key} 从 {was.points} 分降到了 {now.points} 分。",
                )
            )
    return found


def cases(skill: Document) -> Iterator[Case]:
    text = resources.files("twiceshy.hosts").joinpath("skill_triggers.toml").read_text("utf-8")
    source, own = tomllib.loads(text), cues.of(NAME, skill)

    def how(prompt: str, words: list[str]) -> How:
        if skill_match.strength(skill_match.request(prompt), own.name, own.phrases):
            return "matched"
        is_there = any(one in skill.description for one in words)
        return "described" if is_there else "silent"

    yield from (Case(prompt, True, how(prompt, [])) for prompt in source["fires"])
    for group in source["by_meaning"]:
        yield from (Case(one, True, how(one, group["rests_on"])) for one in group["prompts"])
    yield from (Case(prompt, False, how(prompt, [])) for prompt in source["silent"])


def _miss(case: Case) -> str:
    if case.should_fire:
        return tr(
            f'Its description does not cover "{case.prompt}".', f"它的描述没有涵盖“{case.prompt}”。"
        )
    return tr(f'It would fire on "{case.prompt}".', f"它会被“{case.prompt}”误触发。")
