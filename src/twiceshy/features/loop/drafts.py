"""Drafts one small change to the skills repository from the themes that qualify."""

import re
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, replace

from twiceshy.core import textfile
from twiceshy.core.language import Wording, tr
from twiceshy.core.lessons import Scope
from twiceshy.core.text import counted, listed, shorten
from twiceshy.features.loop import library, rule_writer
from twiceshy.features.loop.clone import PREFIX, Clone
from twiceshy.features.loop.gate import Change, Outgoing
from twiceshy.features.loop.ledger import Theme
from twiceshy.features.loop.library import Skill
from twiceshy.features.loop.wording import Worder
from twiceshy.hosts import skill_document

_NEXT_RUN = Wording("It waits for the next run.", "它在等下一次运行。")
_CROWDED = Wording(
    "It waits, because it would conflict with a pull request that is open.",
    "它在等待，因为它会与一个尚未关闭的拉取请求冲突。",
)
MOST_RULES = 3


@dataclass(frozen=True)
class Addition:
    theme: Theme
    wording: str
    skill: str
    why_there: Wording
    change: Change  # includes the earlier additions to the same file


class Drafter:
    def __init__(
        self, db: sqlite3.Connection, clone: Clone, open_branches: Sequence[str], worder: Worder
    ) -> None:
        self._db, self._clone, self._worder = db, clone, worder
        self._open = [branch for branch in open_branches if branch in clone.branches]
        # Read the skills as git stores them: a checkout may have changed their line endings.
        found = library.skills_in(clone).values()
        self._all = [replace(one, data=clone.read(one.file) or one.data) for one in found]
        self._skills = [skill for skill in self._all if skill.text]

    def saying(self, rule: str) -> Skill | None:
        """Return a skill that already contains this rule, if there is one."""
        about = library.topics(rule)
        for skill in self._skills:
            if about <= library.topics(skill.document.body):
                lines = filter(str.strip, skill.document.body.splitlines())
                if any(rule_writer.is_same(rule, line) for line in lines):
                    return skill
        return None

    def addition(self, theme: Theme, earlier: Sequence[Addition]) -> Addition | Wording:
        """Draft the addition of a theme's rule to a skill, or return why it must wait."""
        if len(earlier) >= MOST_RULES:
            return _NEXT_RUN
        rule = rule_writer.as_rule(theme.rule)
        if skill := library.in_use(self._db, self._skills, theme.sightings):
            why = Wording("This skill was in use at the time.", "当时正在使用这个技能。")
        elif skill := library.most_related(self._skills, rule):
            why = Wording("This skill is the most closely related.", "这个技能与它最相关。")
        elif any(not one.change.before for one in earlier):
            return _NEXT_RUN
        else:
            return self._new(theme, self._worder.word(rule, None))
        rule = self._worder.word(rule, skill)
        before, encoding = skill.text or ("", textfile.Encoding())
        so_far = {one.change.path: one.change.after for one in earlier}.get(skill.file, before)
        for after in rule_writer.with_rule(skill_document.parse(so_far), rule):
            if self._fits(change := Change(skill.file, before, after, encoding.encode(after))):
                return Addition(theme, rule, skill.name, why, change)
        return _CROWDED

    def _new(self, theme: Theme, rule: str) -> Addition | Wording:
        name, text = rule_writer.new_skill(rule)
        home = library.folder_for_new(self._all)
        is_taken = any(path.startswith(f"{home / name}/") for path in self._clone.files)
        if is_taken or not self._fits(Change(f"{home / name}/SKILL.md", "", text, text.encode())):
            taken, name = name, f"{name[:56].rstrip('-')}-{theme.lesson.id}"
            text = text.replace(taken, name)
        change = Change(str(home / name / skill_document.FILE_NAME), "", text, text.encode())
        why = Wording(
            "This is a new skill: none of the repository's was in use at the time, and none has a "
            "name or a description that shares its subject.",
            "这是一个新技能：当时没有在使用仓库中的技能，也没有哪个技能的名称或描述涉及这个主题。",
        )
        return Addition(theme, rule, name, why, change) if self._fits(change) else _CROWDED

    def _fits(self, change: Change) -> bool:
        return not any(self._clone.conflicts(change.path, change.data, one) for one in self._open)


def outgoing(additions: Sequence[Addition]) -> Outgoing:
    branch = PREFIX + "-".join(one.theme.lesson.id for one in additions)
    changes = {one.change.path: one.change for one in additions}
    skills = listed(list(dict.fromkeys(one.skill for one in additions)))
    title = tr(
        f"Add {counted(len(additions), 'rule')} to {skills}",
        f"向 {skills} 添加 {len(additions)} 条规则",
    )
    if len(additions) == 1:
        title = tr(f"{skills}: ", f"{skills}：") + additions[0].wording.rstrip(".。")
    closing = tr(
        "Merge this, and your agents get it within half an hour. Close it, and twiceshy never "
        "proposes it again.",
        "合并之后，你的智能体会在半小时内用上它。关闭之后，twiceshy 不会再提议这些内容。",
    )
    message = "\n\n".join([shorten(title, 72), *map(_paragraph, additions), closing])
    # GitHub would notify whoever is named, and close an issue on "fixes #12".
    inert = re.sub(r"@(?=\w)|#(?=\d)", lambda found: {"@": "＠", "#": "＃"}[found[0]], message)
    return Outgoing(branch, inert + "\n", tuple(changes.values()))


def lessons_of(branch: str) -> list[str]:
    return branch.removeprefix(PREFIX).split("-")


def _paragraph(one: Addition) -> str:
    reasons = [one.theme.why, one.why_there]
    if (
        one.theme.lesson.scope is Scope.PROJECT
        and len({s.project for s in one.theme.sightings}) == 1
    ):
        reasons.append(
            Wording(
                "It came up in one project only, and a skill applies in all.",
                "它只在一个项目中出现过，而技能对所有项目都生效。",
            )
        )
    return f"**{one.skill}**\n\n> {one.wording}\n\n" + tr(" ", "").join(map(str, reasons))
