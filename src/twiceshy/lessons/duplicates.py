"""Finding the lesson that already says what a new saying does, and undoing such a merge."""

import sqlite3
from collections.abc import Iterator

from twiceshy.core.config import Config
from twiceshy.core.language import Wording
from twiceshy.core.lessons import Finding, Kind, Saying, Scope
from twiceshy.detect.speech import rule_meaning, values
from twiceshy.detect.speech.rule_meaning import Relation
from twiceshy.lessons import stated_rules
from twiceshy.store import evidence, journal, lessons, terms

JOINED = "joined"  # in a journal entry: the key of the words that were merged into its lesson
_SAME_RULE = Wording("other words for the same rule", "是同一条规则的另一种说法")


def same_lesson(
    db: sqlite3.Connection, config: Config, finding: Finding, said: Saying
) -> str | None:
    """Return the lesson with the same words, or else one with the same meaning."""
    own = finding.mistake, finding.project
    for id in _candidates(db, config, finding, said):
        if not (
            seen := stated_rules.sightings(evidence.of_lesson(db, id, stated_rules.MAX_FINDINGS))
        ):
            continue
        here = (its for one, its in seen if (one.mistake, one.project) == own)
        if any(not values.differ(said.text, its.text) for its in here):
            return id
        _, its = max(seen, key=stated_rules.merit)
        if not values.differ(said.text, its.text) and _may_join(db, id, finding, said, its):
            return id
    return None


def _candidates(
    db: sqlite3.Connection, config: Config, finding: Finding, said: Saying
) -> Iterator[str]:
    if same_words := evidence.lesson_of_mistake(db, finding.mistake, finding.project):
        yield same_words
    if finding.kind is Kind.USER_CORRECTION:
        return  # about one task, so only the same words in the same project
    if anywhere := evidence.lesson_anywhere(db, finding.mistake, None):
        yield anywhere
    idea, days = rule_meaning.idea_of(said.text), config.cross_session_window
    nearby = terms.neighbours(db, rule_meaning.words_of(idea)) if config.semantic else {}
    for id, other in nearby.items():
        is_same = rule_meaning.relation(idea, other, config.semantic_threshold) is Relation.SAME
        is_recent = not days or finding.at - evidence.last_seen(db, id) <= days * 86_400
        if is_same and is_recent:
            yield id


def _keys(db: sqlite3.Connection, id: str) -> set[str]:
    return {one.mistake for one in evidence.of_lesson(db, id, stated_rules.MAX_FINDINGS)}


def _may_join(db: sqlite3.Connection, id: str, finding: Finding, said: Saying, its: Saying) -> bool:
    """Return whether joining would carry no project's own words into another."""
    lesson, projects = lessons.get(db, id), evidence.totals(db, id).projects
    is_wide = (lesson.scope if lesson else its.scope) is not Scope.PROJECT
    if projects == (finding.project,) and not is_wide and said.scope is Scope.PROJECT:
        return True
    if said.by_agent and not finding.certain and finding.project not in projects:
        return False  # an agent's word must not carry a rule from one project into another
    return rule_meaning.idea_of(said.text) == rule_meaning.idea_of(its.text)


def record(db: sqlite3.Connection, finding: Finding, id: str) -> None:
    """Journal that a saying is about to join a lesson in other words, so that it can be undone."""
    known = _keys(db, id)
    if known and finding.mistake not in known and journal.current_actor() == journal.ITSELF:
        detail = {JOINED: finding.mistake}
        journal.record(db, journal.ITSELF, "merge", id, detail, reason=_SAME_RULE)


def merged_findings(db: sqlite3.Connection, entry: journal.Entry) -> list[Finding]:
    """Return the evidence that a journalled merge brought, if the lesson has other evidence too."""
    lesson = lessons.get(db, entry.target)
    every = evidence.of_lesson(db, lesson.id) if lesson else []
    found = [one for one in every if one.mistake == entry.detail[JOINED]]
    return found if len(found) < len(every) else []
