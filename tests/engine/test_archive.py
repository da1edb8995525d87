"""The archive."""

import sqlite3
import time
from contextlib import closing
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.agent import Agent
from tests.support.mistakes import NO_RUNNER, NO_VARIABLE, UNSAFE
from tests.support.upkeep import DAY, maintain_in, shown
from twiceshy.store.compression import packed, unpacked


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


def test_an_archived_lesson_that_was_given_and_then_recurred_keeps_its_record(twiceshy, shop):
    twiceshy.install()
    id = twiceshy.teach(NO_RUNNER, shop)
    agent = Agent(twiceshy, "claude-code", shop)
    agent.session.clock += timedelta(minutes=20)
    agent.brief()
    agent.makes(NO_RUNNER)
    agent.stop()
    twiceshy("review", "reject", id, "--yes")
    maintain_in(31)
    twiceshy("learn")
    assert shown(twiceshy, id)["outcomes"]["recurred"] == 1


def deletions(twiceshy):
    return [item for item in twiceshy.json("review") if item["action"] == "purge"]


def test_old_months_are_proposed_one_at_a_time_and_only_a_yes_erases(twiceshy, shop):
    young = fail_once(twiceshy, shop, "tulip", days_ago=100)
    kept = fail_once(twiceshy, shop, "aster", days_ago=500)
    erased = [fail_once(twiceshy, shop, name, days_ago=420) for name in ("marigold", "begonia")]
    maintain_in(0)
    maintain_in(1)
    (first,) = deletions(twiceshy)
    assert kept in first["diff"]
    twiceshy("review", "reject", first["id"], "--yes")
    maintain_in(2)
    (second,) = deletions(twiceshy)
    assert all(id in second["diff"] for id in erased)
    assert len(twiceshy.lessons()) == 4
    twiceshy("review", "accept", second["id"], "--yes")
    twiceshy("learn")
    assert {one["id"] for one in twiceshy.lessons()} == {young, kept}
    assert not any(b"marigold" in data for data in twiceshy.written().values())
    assert maintain_in(3)["proposed"] == []


def test_a_max_age_of_zero_withdraws_the_proposal(twiceshy, shop):
    fail_once(twiceshy, shop, "aster", days_ago=500)
    assert deletions(twiceshy)
    twiceshy("config", "set", "archive.max_age", "0")
    maintain_in(0)
    assert not deletions(twiceshy)


def test_forget_finds_words_that_only_compressed_evidence_holds(twiceshy, shop):
    session = twiceshy.session("claude-code", shop, days_ago=50).person("Carry on.")
    session.fails("mk --fast marigold", "error: unknown option '--fast'", 2).agent()
    twiceshy("learn")
    (lesson,) = twiceshy.lessons()
    assert lesson["archived"]
    assert "marigold" not in lesson["text"]
    twiceshy("forget", "marigold", "--yes")
    for file in (twiceshy.data / "twiceshy.db", *twiceshy.data.glob("backups/*.db")):
        with closing(sqlite3.connect(file)) as db:
            assert db.execute("SELECT count(*) FROM evidence").fetchone() == (0,)
    assert not any(b"marigold" in data for data in twiceshy.written().values())


def test_an_export_holds_the_archive(twiceshy, home, rejected, monkeypatch):
    maintain_in(31)
    before = shown(twiceshy, rejected)
    twiceshy("export", home / "all.zip", "--yes")
    monkeypatch.setenv("TWICESHY_HOME", str(home / "other"))
    twiceshy("import", home / "all.zip", "--yes")
    after = shown(twiceshy, rejected)
    assert all(after[key] == before[key] for key in ("status", "archived", "evidence"))
