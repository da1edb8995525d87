"""The skills in the repository's default branch, and which of them a rule belongs in."""

import contextlib
import sqlite3
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from twiceshy.core import textfile
from twiceshy.core.errors import TwiceshyError
from twiceshy.core.lessons import Finding
from twiceshy.detect.speech import rule_meaning
from twiceshy.features.loop.clone import Clone
from twiceshy.hosts import skill_document, skill_specification
from twiceshy.store import skill_loads

FOLDER = "skills"
RELATED = 3  # least score: a word of the skill's name, or one of its description plus any other
# Words that nearly every skill and rule has, so they say nothing of the topic.
_COMMON = rule_meaning.words_of(
    rule_meaning.idea_of(
        "ask, user, run, skill, rule, file, code, work, task, need, new, 规则, 技能, 用户"
    )
)


@dataclass(frozen=True)
class Skill:
    name: str
    file: str  # its SKILL.md, from the top of the repository
    data: bytes

    @property
    def folder(self) -> PurePosixPath:
        return PurePosixPath(self.file).parent

    @cached_property
    def text(self) -> tuple[str, textfile.Encoding] | None:
        """The decoded text and its encoding, or None if it could not be written back unchanged."""
        with contextlib.suppress(TwiceshyError):
            if len(self.data) <= skill_document.MAX_BYTES:
                return textfile.decode(self.data, Path(self.file))
        return None

    @cached_property
    def document(self) -> skill_document.Document:
        return skill_document.parse(self.text[0] if self.text else "")


def skills_in(clone: Clone) -> dict[str, Skill]:
    """Return the repository's skills by name.

    If any are under a `skills` folder, the rest are taken for samples or templates and left out.
    """
    paths = [path for path in map(PurePosixPath, clone.files) if path.name.lower() == "skill.md"]
    paths = [path for path in paths if FOLDER in path.parts[:-2]] or paths
    folders = {path.parent for path in paths}
    found: dict[str, Skill] = {}
    for path in sorted(paths, key=lambda one: (len(one.parts), one)):
        if folders.isdisjoint(path.parents[1:]):
            skill = Skill(path.parent.name, str(path), (clone.folder / path).read_bytes())
            if not skill.name and skill_specification.is_name(
                skill.document.name
            ):  # the whole repository is one skill
                skill = Skill(skill.document.name, skill.file, skill.data)
            if skill.name and not skill.name.startswith("."):
                found.setdefault(skill.name, skill)
    return found


def folder_for_new(skills: Sequence[Skill]) -> PurePosixPath:
    """Return the folder for a new skill: the one that holds most of the others."""
    homes = Counter(skill.folder.parent for skill in skills if skill.folder.name)
    return max(homes, key=homes.__getitem__, default=PurePosixPath(FOLDER))


def in_use(
    db: sqlite3.Connection, skills: Sequence[Skill], sightings: Sequence[Finding]
) -> Skill | None:
    """Return the skill that was the last one loaded at half or more of the sightings, if any."""
    named = {skill.document.name: skill for skill in skills} | {one.name: one for one in skills}
    votes: Counter[str] = Counter()
    for sighting in sightings:
        loads = skill_loads.in_session(db, sighting.session)
        votes.update(
            [one.skill for one in loads if one.at <= sighting.at and one.skill in named][-1:]
        )
    winners = (name for name, count in votes.most_common(1) if 2 * count >= len(sightings))
    return next((named[name] for name in winners), None)


def most_related(skills: Sequence[Skill], rule: str) -> Skill | None:
    wanted = topics(rule)

    def closeness(skill: Skill) -> int:
        named = wanted & topics(skill.name.replace("-", " "))
        described = wanted & topics(skill.document.description) - named
        in_body = wanted & topics(skill.document.body[:20_000]) - named - described
        return 3 * len(named) + 2 * len(described) + min(len(in_body), 2)

    scores = {skill.name: closeness(skill) for skill in skills}
    return max(
        (s for s in skills if scores[s.name] >= RELATED), key=lambda s: scores[s.name], default=None
    )


def topics(text: str) -> set[str]:
    return rule_meaning.words_of(rule_meaning.idea_of(text)) - _COMMON
