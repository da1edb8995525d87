"""The archive."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.mistakes import NO_RUNNER, NO_VARIABLE, UNSAFE
from tests.support.upkeep import DAY, maintain_in, shown
from twiceshy.store.packing import packed, unpacked


def fail_once(twiceshy, folder, name, days_ago=0):
    """A failure that no fix follows. Returns its candidate's id."""
    session = twiceshy.session("claude-code", folder, days_ago=days_ago)
    session.person("Carry on.").fails(f"{name} --fast", "error: unknown option '--fast'", 2).agent()
    twiceshy("learn", session.file)
    (id,) = (one["id"] for one in twiceshy.lessons() if name in one["tags"])
    return id


@pytest.fixture
def rejected(twiceshy, shop):
    id = twiceshy.teach(NO_RUNNER, shop)
    twiceshy("review", "reject", id, "--yes")
    return id


def test_only_closed_lessons_are_archived_and_under_the_month_they_closed(twiceshy, shop, rejected):
    twiceshy.teach(NO_VARIABLE, shop)
    twiceshy.teach(UNSAFE, shop)
    candidate = fail_once(twiceshy, shop, "mk", days_ago=20)
    assert maintain_in(9)["archived"] == []
    assert maintain_in(11)["archived"] == [candidate]
    assert maintain_in(31)["archived"] == [rejected]
    assert maintain_in(200)["archived"] == []
    month = time.strftime("%Y-%m", time.localtime(time.time() - 20 * DAY - 600))
    assert shown(twiceshy, candidate)["archived"] == month
    report = twiceshy.json("archive", "status")
    assert (report["lessons"], report["months"][0]["candidate"]) == (2, 1)
    assert twiceshy.json("list", "--status", "rejected") == []
    assert "rejected; archived" in twiceshy("list", "--all").out


def test_past_the_limit_the_oldest_go_sooner(twiceshy, shop):
    ids = [fail_once(twiceshy, shop, f"mk{age}", days_ago=age) for age in (3, 5, 1, 2)]
    twiceshy("config", "set", "retention.max_in_active", "2")
    assert set(maintain_in(0)["archived"]) == set(ids[:2])
    twiceshy("undo", twiceshy.json("log", ids[0])[0]["id"], "--yes")
    assert set(maintain_in(0)["archived"]) == set(ids[2:])


def test_a_candidate_that_waits_for_an_answer_stays_out(twiceshy, shop, monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    twiceshy.remember("Run the linter before every commit.", shop)
    assert maintain_in(100)["archived"] == []


def test_an_archived_rejection_still_holds(twiceshy, shop, rejected):
    maintain_in(31)
    assert twiceshy.teach(NO_RUNNER, shop) == rejected
    assert [(one["status"], one["count"]) for one in twiceshy.lessons()] == [("rejected", 2)]


def test_new_evidence_or_a_yes_takes_a_lesson_out_again(twiceshy, shop, rejected):
    id = fail_once(twiceshy, shop, "mk", days_ago=3)
    assert len(maintain_in(31)["archived"]) == 2
    session = twiceshy.session("claude-code", shop).person("Carry on.")
    session.fails("mk --fast", "error: unknown option '--fast'", 2).works("mk --quick").agent()
    twiceshy("learn", session.file)
    twiceshy("review", "accept", rejected, "--yes")
    found = {one["id"]: (one["archived"], one["count"]) for one in twiceshy.json("list")}
    assert found == {id: (None, 2), rejected: (None, 1)}


def test_compression_shrinks_the_evidence_loses_nothing_and_can_be_switched_off(twiceshy, rejected):
    evidence = shown(twiceshy, rejected)["evidence"]
    maintain_in(31)
    report = twiceshy.json("archive", "status")
    assert report["evidence_bytes"] < 0.6 * report["evidence_bytes_uncompressed"]
    assert shown(twiceshy, rejected)["evidence"] == evidence
    twiceshy("config", "set", "archive.compress", "off")
    maintain_in(31)
    assert (
        twiceshy.json("archive", "status")["evidence_bytes"]
        == (report["evidence_bytes_uncompressed"])
    )


@given(st.text())
def test_any_text_survives_packing(text):
    assert unpacked(packed(text)) == unpacked(text) == text


def test_with_auto_off_only_the_command_archives(twiceshy, shop, rejected):
    twiceshy("config", "set", "archive.auto", "off")
    old = fail_once(twiceshy, shop, "mk", days_ago=40)
    assert maintain_in(0)["archived"] == []
    assert twiceshy.json("archive", "now", "--dry-run")["archived"] == 1
    assert shown(twiceshy, old)["archived"] is None
    assert "Archived 1 lesson." in twiceshy("archive", "now").out
    assert twiceshy.json("archive", "now", "--all")["archived"] == 1
    twiceshy("undo", "--yes")
    assert [one["id"] for one in twiceshy.lessons() if one["archived"]] == [old]
