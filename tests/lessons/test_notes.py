"""Filing a model's notes in the store."""

import time

import pytest

from twiceshy.core.config import Config
from twiceshy.core.events import Origin, Prompt
from twiceshy.engine.home import Home
from twiceshy.lessons.merge import Filer
from twiceshy.lessons.notes import Note, NoteFiler
from twiceshy.store.database import transaction


@pytest.fixture
def file(twiceshy):
    """File a note on a new message, and on any others that told the same. Returns the lesson."""

    def file(message, text, *others, project="p", propose=False, **ids):
        at = time.time()
        prompts = [
            Prompt(origin=Origin("codex", f"s {at} {one}", "/p"), id=f"{at} {one}", at=at, text=one)
            for one in (message, *others)
        ]
        with Home.find().store() as db, transaction(db):
            notes = NoteFiler(db, Filer(db, Config()), str)
            note = Note(text, message, **ids)
            filed = notes.file(note, [(prompts[0], project)], propose=propose)
            for other in prompts[1:]:
                notes.add_telling(filed, other, project)
        return filed.lesson

    return file


def statuses(twiceshy):
    return {one["text"]: one["status"] for one in twiceshy.lessons()}


def test_a_yes_to_all_takes_a_habit_and_leaves_a_note_that_failed_its_check(twiceshy, file):
    habit = file("and bump the version", "Bump the version.", "version too", "hi", propose=True)
    file("add a sidebar", "Publish the package weekly.")
    assert set(statuses(twiceshy).values()) == {"candidate"}
    assert "says something other than your words" in twiceshy("review").out
    twiceshy("review", "accept", "--all", "--yes")
    assert statuses(twiceshy) == {
        "Bump the version.": "active",
        "Publish the package weekly.": "candidate",
    }
    assert twiceshy.json("show", habit)["count"] == 2


def test_the_same_lesson_in_other_words_is_evidence_within_its_project_only(file):
    first = file("keep answers brief", "Keep answers brief.")
    again = ("answer in a line or so", "Answer in a line.")
    assert file(*again, same_as=first) == first
    assert file(*again, same_as=first, project="other") != first
    assert file("dont keep answers brief", "Do not keep answers brief.", same_as=first) != first


def test_a_note_replaces_only_a_lesson_about_the_same_thing(twiceshy, file):
    port, other = file("serve on 3000", "Serve on 3000."), file("sort imports", "Sort imports.")
    file("serve on 4000", "Serve on 4000.", replaces=port)
    file("pin versions", "Pin versions.", replaces=other)
    assert statuses(twiceshy) == {
        "Serve on 3000.": "retired",
        "Serve on 4000.": "active",
        "Sort imports.": "active",
        "Pin versions.": "active",
    }


def test_a_drop_that_is_not_clear_waits_for_a_yes(twiceshy, file):
    clear, unclear = file("sort imports", "Sort imports."), file("pin versions", "Pin versions.")
    file("forget the imports thing", "", drops=clear)
    file("add a sidebar", "", drops=unclear)
    assert statuses(twiceshy) == {"Sort imports.": "retired", "Pin versions.": "active"}
    (waiting,) = twiceshy.json("review")
    twiceshy("review", "accept", waiting["id"])
    assert statuses(twiceshy)["Pin versions."] == "retired"
