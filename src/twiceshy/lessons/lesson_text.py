"""What follows from a lesson's words: what it is compared by, and which prompts call it up."""

import sqlite3

from msgspec.structs import replace

from twiceshy.core.lessons import Lesson, Term
from twiceshy.detect.speech import rule_meaning
from twiceshy.lessons import stated_rules
from twiceshy.lessons.compose import MAX_FINDINGS, MAX_TAGS
from twiceshy.store import evidence, terms


def terms_of(lesson: Lesson) -> frozenset[Term]:
    if lesson.is_said or lesson.edited:
        return frozenset(rule_meaning.idea_of(lesson.text.en))
    return frozenset((rule_meaning.FOR, program) for program in lesson.tags[:1])


def followed(db: sqlite3.Connection, lesson: Lesson) -> Lesson:
    """Update a lesson's terms, tags and cue after its text changed. The caller saves it."""
    idea, cue = terms_of(lesson), stated_rules.cue(lesson.text.en)
    terms.put(db, lesson.id, idea)
    if lesson.is_said:
        lesson = replace(lesson, tags=tuple(sorted(rule_meaning.things_in(idea)))[:MAX_TAGS])
    else:  # most failures are called up by their error alone, however they are worded
        findings = reversed(evidence.of_lesson(db, lesson.id, MAX_FINDINGS))
        learned = next((finding.cue for finding in findings if finding.cue), None)
        cue = learned and (cue if lesson.edited else learned)
    return replace(lesson, recall=replace(lesson.recall, cue=cue))
