"""When a lesson is due, and what becomes of its line."""

import pytest
from msgspec.structs import replace

from tests.support.mistakes import NO_RUNNER, Mistake
from tests.support.promoting import OLD_FLAG, RULE, holding, lay_out, seen, upkeep
from twiceshy.core.language import Wording
from twiceshy.core.lessons import Outcomes
from twiceshy.engine import faults
from twiceshy.engine.home import Home
from twiceshy.features.promotion import promoter
from twiceshy.store import lessons

OWN = "# Shop\n"


@pytest.fixture(autouse=True)
def agents(twiceshy, shop, monkeypatch):
    twiceshy.install()
    monkeypatch.chdir(shop)
    lay_out(shop, {"AGENTS.md": OWN})
    return shop / "AGENTS.md"


def proposed(twiceshy):
    upkeep()
    return [one for one in twiceshy.json("review") if one["action"] == "promote"]


def promoted(twiceshy, shop, rule=RULE, *options):
    id = twiceshy.remember(rule, shop, *options)
    twiceshy("promote", id, "--yes")
    return id


def change(id, **fields):
    with Home.find().store() as db:
        lessons.save(db, replace(lessons.get(db, id), **fields), "learn", Wording())


def test_three_sessions_make_one_proposal_with_the_exact_change(twiceshy, shop, agents):
    id = seen(twiceshy, shop, 9, 4, 1)
    (proposal,) = proposed(twiceshy)
    assert proposed(twiceshy) == [proposal]
    assert (agents.read_text(), twiceshy.json("show", id)["tier"]) == (OWN, "warm")
    twiceshy("review", "accept", proposal["id"])
    added = [line[1:] for line in proposal["diff"].splitlines()[3:]]
    assert agents.read_text().splitlines() == ["# Shop", *added]
    assert f"- [{id}] " in agents.read_text()
    assert twiceshy.json("show", id)["tier"] == "hot"
    assert proposed(twiceshy) == []


@pytest.mark.parametrize("days", [(2, 1), (50, 40, 1), (70, 60, 50)])
def test_too_few_sightings_within_thirty_days_are_not_due(twiceshy, shop, days):
    seen(twiceshy, shop, *days)
    assert proposed(twiceshy) == []


def test_ten_sightings_in_one_session_are_not_due(twiceshy, shop):
    session = twiceshy.session("codex", shop)
    for _ in range(10):
        OLD_FLAG.made_in(session)
    twiceshy("learn", session.file)
    assert [(one["status"], one["count"]) for one in twiceshy.lessons()] == [("active", 10)]
    assert proposed(twiceshy) == []


def test_the_threshold_is_a_setting_and_a_no_is_final(twiceshy, shop):
    id = seen(twiceshy, shop, 3, 2)
    twiceshy("config", "set", "promotion.threshold", "2")
    twiceshy("review", "reject", proposed(twiceshy)[0]["id"])
    seen(twiceshy, shop, 1)
    assert proposed(twiceshy) == []
    assert twiceshy.json("show", id)["status"] == "active"


def test_a_lesson_that_helped_three_times_is_due(twiceshy, shop):
    id = seen(twiceshy, shop, 1)
    change(id, outcomes=Outcomes(helped=2))
    assert proposed(twiceshy) == []
    change(id, outcomes=Outcomes(helped=3))
    assert "helped" in proposed(twiceshy)[0]["reason"]


def test_high_impact_is_due_unless_switched_off(twiceshy, shop):
    seen(twiceshy, shop, 2, 1)
    twiceshy("config", "set", "impact_score.promote_threshold", "2")
    assert "impact" in proposed(twiceshy)[0]["reason"]
    twiceshy("config", "set", "promotion.high_value_auto", "off")
    assert proposed(twiceshy) == []


def test_three_lessons_on_one_subject_are_due_together(twiceshy, shop):
    def mistake(wrong, right):
        return Mistake(f"mk --{wrong}", f"error: unknown option '--{wrong}'", f"mk --{right}", "")

    ids = {seen(twiceshy, shop, 2, mistake=one) for one in (OLD_FLAG, mistake("loud", "verbose"))}
    seen(twiceshy, shop, 2, mistake=NO_RUNNER)
    assert proposed(twiceshy) == []
    ids.add(seen(twiceshy, shop, 1, mistake=mistake("tidy", "neat")))
    assert {one["lesson"] for one in proposed(twiceshy)} == ids


def test_a_hot_rule_that_the_brief_has_no_room_for_is_proposed(twiceshy, shop):
    twiceshy.remember(RULE, shop)
    twiceshy.remember("Dates are stored in UTC.", shop)
    assert proposed(twiceshy) == []
    twiceshy("config", "set", "recall.brief_tokens", "60")
    (proposal,) = proposed(twiceshy)
    assert "no room" in proposal["reason"]


def test_on_auto_it_is_done_and_a_deleted_line_is_not_put_back(twiceshy, shop, agents):
    twiceshy("config", "set", "autonomy", "auto")
    id = seen(twiceshy, shop, 9, 4, 2)
    assert proposed(twiceshy) == []
    assert f"[{id}]" in agents.read_text()
    agents.write_text(OWN)
    seen(twiceshy, shop, -0.1, -0.2, -0.3)
    upkeep()
    assert holding(shop, id) == []


def test_what_undo_took_out_is_not_put_back(twiceshy, shop, agents):
    twiceshy("config", "set", "autonomy", "auto")
    id = seen(twiceshy, shop, 9, 4, 2)
    twiceshy("promote", id, "--yes")
    twiceshy("undo", "--yes")
    assert (agents.read_text(), twiceshy.json("show", id)["tier"]) == (OWN, "warm")
    seen(twiceshy, shop, -0.1, -0.2, -0.3)
    upkeep()
    assert holding(shop, id) == []


@pytest.mark.parametrize("is_rejected", [True, False])
def test_undoing_what_ended_a_lesson_brings_its_line_back(twiceshy, shop, agents, is_rejected):
    id = promoted(twiceshy, shop, "Use pnpm, not npm.")
    before = agents.read_text()
    twiceshy(*(("review", "reject", id) if is_rejected else ("remember", "Use npm, not pnpm.")))
    assert agents.read_text() == OWN
    twiceshy("undo", "--yes")
    upkeep()
    assert agents.read_text() == before


def test_the_pass_that_retires_a_lesson_takes_its_line_out(twiceshy, shop, agents):
    id = promoted(twiceshy, shop, "Use pnpm, not npm.")
    assert id in agents.read_text()
    session = twiceshy.session("claude-code", shop, days_ago=-0.1)
    session.person("From now on, always use npm, not pnpm.").agent()
    twiceshy("learn")
    assert (twiceshy.json("show", id)["status"], agents.read_text()) == ("retired", OWN)


def test_a_dry_runs_copy_of_the_store_writes_no_file(twiceshy, shop, agents):
    seen(twiceshy, shop, 9, 4, 2)
    twiceshy("config", "set", "autonomy", "auto")
    before = agents.read_text()
    with Home.find().rehearsal() as db:
        promoter.upkeep(Home.find(), db)
    assert twiceshy.json("maintain", "--dry-run")["files"] == [str(agents)]
    assert agents.read_text() == before


def test_a_lesson_about_the_machine_only_becomes_hot_and_the_proposal_says_why(twiceshy, shop):
    id = seen(twiceshy, shop, 9, 4, 1, mistake=NO_RUNNER)
    (proposal,) = proposed(twiceshy)
    assert "about this machine" in proposal["reason"]
    twiceshy("review", "accept", proposal["id"])
    assert (twiceshy.json("show", id)["tier"], holding(shop, id)) == ("hot", [])
    assert proposed(twiceshy) == []


def test_rejecting_takes_out_the_line_then_the_block(twiceshy, shop, agents):
    first, second = promoted(twiceshy, shop), promoted(twiceshy, shop, "Dates are stored in UTC.")
    twiceshy("review", "reject", first)
    assert (holding(shop, first), holding(shop, second)) == ([], ["AGENTS.md"])
    twiceshy("review", "reject", second)
    assert agents.read_text() == OWN


def test_a_file_and_folders_of_our_own_making_go_with_the_last_line(twiceshy, shop):
    id = twiceshy.remember(RULE, shop)
    twiceshy("promote", id, "--to", ".claude/rules/money.md", "--yes")
    twiceshy("review", "reject", id)
    assert not (shop / ".claude").exists()


def test_an_empty_file_of_the_users_stays(twiceshy, shop, agents):
    agents.write_text("")
    twiceshy("review", "reject", promoted(twiceshy, shop))
    assert agents.read_text() == ""


def test_a_general_rule_leaves_the_users_files_once_a_project_overrules_it(twiceshy, shop, home):
    id = promoted(twiceshy, shop, "Use pnpm, not npm.", "--scope", "global")
    assert holding(home, id) == [".claude/rules/twiceshy.md", ".codex/AGENTS.md"]
    twiceshy.remember("Use npm, not pnpm.", shop)
    assert holding(home, id) == []
    assert "overrules" in twiceshy("promote", id, "--yes").out


def test_a_line_that_another_branch_brings_back_goes_at_the_next_pass(twiceshy, shop, agents):
    id = promoted(twiceshy, shop)
    old = agents.read_text()
    twiceshy("review", "reject", id)
    agents.write_text(old.replace("- [", "- [zzzzzz] A colleague's.\n- ["))
    twiceshy("learn")
    assert (holding(shop, id), holding(shop, "zzzzzz")) == ([], ["AGENTS.md"])


def test_new_words_replace_ours_but_never_the_users(twiceshy, shop, agents):
    ours, theirs = promoted(twiceshy, shop), promoted(twiceshy, shop, "Dates are stored in UTC.")
    agents.write_text(agents.read_text().replace("are stored in UTC.", "are UTC!"))
    change(ours, text=Wording("Prices are decimals."))
    change(theirs, text=Wording("Dates are local."))
    twiceshy("learn")
    assert f"- [{ours}] Prices are decimals.\n- [{theirs}] Dates are UTC!\n" in agents.read_text()
    change(ours, text=Wording("Prices are in ~/prices."))
    twiceshy("learn")
    assert holding(shop, ours) == []


def test_words_that_changed_by_themselves_need_a_yes(twiceshy, shop, agents):
    id = seen(twiceshy, shop, 1)
    twiceshy("promote", id, "--yes")
    change(id, text=Wording("Run `mk --swift`."))
    (proposal,) = proposed(twiceshy)
    assert "--swift" not in agents.read_text()
    twiceshy("review", "accept", proposal["id"])
    assert f"- [{id}] Run `mk --swift`.\n" in agents.read_text()


def test_the_line_of_a_merged_lesson_follows_it(twiceshy, shop, agents):
    old, new = promoted(twiceshy, shop), twiceshy.remember("Money is an integer.", shop)
    with Home.find().store() as db:
        lessons.remove(db, old, merged_into=new)
    twiceshy("learn")
    assert f"- [{new}] {RULE}" in agents.read_text()
    twiceshy("review", "reject", new)
    assert agents.read_text() == OWN


def test_a_personal_line_leaves_a_file_that_git_stops_ignoring(twiceshy, shop):
    lay_out(shop, {".gitignore": "*.local.md\n"})
    id = promoted(twiceshy, shop, "I like short commits.")
    upkeep()
    assert holding(shop, id) == [".claude/rules/twiceshy.local.md"]
    (shop / ".gitignore").unlink()
    upkeep()
    assert holding(shop, id) == []


def test_broken_markers_stop_no_command_and_the_line_goes_once_mended(twiceshy, shop, agents):
    id = promoted(twiceshy, shop)
    whole = agents.read_text()
    agents.write_text(whole * 2)
    twiceshy("review", "reject", id)
    assert agents.read_text() == whole * 2
    assert "broken or doubled" in faults.unseen(Home.find())[-1][1]
    agents.write_text(whole)
    twiceshy("learn")
    assert agents.read_text() == OWN


def test_forget_clears_every_file_reworded_or_not(twiceshy, shop, home, agents):
    id = promoted(twiceshy, shop, RULE, "--scope", "global")
    twiceshy("promote", id, "--to", agents, "--yes")
    agents.write_text(agents.read_text().replace("whole", "entire"))
    with Home.find().store() as db:
        assert list(promoter.by_file(db).values()) == [[id]] * 3
        twiceshy("forget", id, "--yes")
        assert promoter.by_file(db) == {}
    assert holding(home, "cents") == []
