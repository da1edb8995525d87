"""`learn`, `replay`, `demo` and `status`."""

import shutil

import pytest

from tests.support.agent import Agent
from tests.support.mistakes import NO_RUNNER, NO_VARIABLE, UNSAFE, WRONG_FLAG
from tests.support.product import files_under


def test_learn_says_what_it_read_learned_and_held(twiceshy, shop):
    NO_RUNNER.made_in(twiceshy.session("claude-code", shop))
    UNSAFE.made_in(twiceshy.session("codex", shop))
    out = twiceshy("learn").out
    assert "Read 2 transcripts: 5 commands, of which 3 failed. Learned 1 lesson." in out
    assert NO_RUNNER.change in out
    assert "Held for your review: 1 lesson" in out
    assert "no new transcripts" in twiceshy("learn").out


def test_init_says_which_lessons_are_too_old_for_a_brief(twiceshy, shop):
    NO_RUNNER.made_in(twiceshy.session("claude-code", shop, days_ago=120))
    WRONG_FLAG.made_in(twiceshy.session("claude-code", shop, days_ago=2))
    out = " ".join(twiceshy("init", "--yes").out.split())
    assert "Learned 2 lessons" in out
    assert "not given when a session starts: 1 lesson." in out


def test_a_first_init_with_no_history_says_what_comes_next(twiceshy, home):
    (home / ".claude").mkdir()
    assert ["twiceshy demo" in twiceshy("init", "--yes").out for _ in range(2)] == [True, False]


def test_learn_reads_a_copied_home_and_nothing_else(twiceshy, home, shop):
    NO_RUNNER.made_in(twiceshy.session("claude-code", shop))
    WRONG_FLAG.made_in(twiceshy.session("codex", shop))
    for name in (".claude", ".codex"):
        shutil.move(home / name, home / "backup" / name)
    (home / "backup/other.jsonl").write_text('{"another": "program"}\n')
    NO_VARIABLE.made_in(twiceshy.session("codex", shop))
    report = twiceshy.json("learn", "backup")
    assert (report["transcripts"], len(report["lessons"])) == (2, 2)


def test_a_dry_run_of_learn_keeps_nothing(twiceshy, shop):
    NO_RUNNER.made_in(twiceshy.session("codex", shop))
    assert NO_RUNNER.change in twiceshy("learn", "--dry-run").out
    assert not twiceshy.data.exists()


@pytest.mark.parametrize("command", ["learn", "replay"])
def test_a_path_that_is_no_transcript_is_bad_usage(twiceshy, command):
    assert "does not exist" in twiceshy(command, "nowhere", status=2).err
    assert "not a transcript" in twiceshy(command, ".gitconfig", status=2).err


def test_replay_goes_by_the_historys_own_clock_and_keeps_nothing(twiceshy, host, shop):
    later = twiceshy.session(host, shop, days_ago=1).person("Run the checks.")
    repeat = later.fails("pytest -x", NO_RUNNER.error, 127).last_call
    later.works("uv run pytest -x").works("cat ci.log", NO_RUNNER.error)
    NO_RUNNER.made_in(twiceshy.session("claude-code", shop, days_ago=5))
    report = twiceshy.json("replay")
    (lesson,) = report["lessons"]
    given = [(d["session"], d["moment"], d["call_id"], d["lesson"]) for d in report["deliveries"]]
    assert given == [
        (later.id, "start", None, lesson["id"]),
        (later.id, "failure", repeat, lesson["id"]),
    ]
    summary = report["summary"]
    assert (summary["failures"], summary["repeats"], summary["repeats_met"]) == (2, 1, 1)
    assert summary["hints_on_no_mistake"] == 0
    assert not twiceshy.data.exists()


def test_replay_spends_the_tokens_that_the_real_hook_spends(twiceshy, host, shop):
    twiceshy.install()
    twiceshy.teach(NO_RUNNER, shop, days_ago=1)
    agent = Agent(twiceshy, host, shop)
    agent.brief()
    agent.prompt("Run pytest.")
    agent.makes(NO_RUNNER)
    agent.stop()
    spent = twiceshy.json("status")["given"]["tokens"]
    assert twiceshy.json("replay")["summary"]["tokens"] == spent > 0


def test_replay_does_not_credit_a_fix_that_was_found_only_later(twiceshy, shop):
    twiceshy.session("codex", shop, days_ago=3).fails(NO_VARIABLE.wrong, NO_VARIABLE.error)
    NO_VARIABLE.made_in(twiceshy.session("codex", shop, days_ago=2))
    summary = twiceshy.json("replay")["summary"]
    assert (summary["repeats"], summary["repeats_met"], summary["tokens"]) == (1, 0, 0)
    assert NO_VARIABLE.change in twiceshy("replay").out


def test_replay_counts_a_hint_after_a_command_that_made_no_mistake(twiceshy, shop):
    NO_RUNNER.made_in(twiceshy.session("codex", shop, days_ago=3))
    twiceshy.session("codex", shop).works("pytest --show-last-log", NO_RUNNER.error)
    assert twiceshy.json("replay")["summary"]["hints_on_no_mistake"] == 1


def test_replay_with_no_history_points_to_the_demo(twiceshy):
    assert "twiceshy demo" in twiceshy("replay").out


def test_the_demo_says_that_it_is_scripted_shows_each_step_and_keeps_nothing(twiceshy, home):
    before, out = files_under(home), twiceshy("demo").out
    assert "scripted" in out.splitlines()[0]
    for label in ("learned:", "brief:", "hint:", "held:"):
        assert label in out
    summary = twiceshy.json("demo")["summary"]
    assert summary["repeats_met"] == summary["repeats"] > 0
    assert files_under(home) == before


def test_status_on_a_new_machine_says_what_to_run_and_writes_nothing(twiceshy, home):
    (home / ".codex").mkdir()
    assert "no hooks yet (`twiceshy init`)" in twiceshy("status").out
    assert twiceshy.json("status")["home"].startswith(str(home))
    assert not twiceshy.data.exists()


def test_status_asks_for_trust_until_codex_has_run_a_hook(twiceshy, shop):
    twiceshy.install()
    assert "trust" in twiceshy("status").out
    Agent(twiceshy, "codex", shop).stop()
    out = twiceshy("status").out
    assert "trust" not in out
    assert "hooks last ran" in out


@pytest.mark.parametrize(
    ("command", "error", "fix", "verdict"),
    [
        (*NO_RUNNER[:3], "It is evidence for lesson"),
        (*UNSAFE[:3], "which is held"),
        (*NO_VARIABLE[:2], "ls", "not yet a lesson: no fix has been seen"),
        ("pytest", "FAILED tests/test_a.py::test_b - assert 1 == 2", "ls", "It taught nothing"),
    ],
    ids=["lesson", "held", "candidate", "red test"],
)
def test_status_says_why_the_last_failure_did_or_did_not_become_a_lesson(
    twiceshy, shop, command, error, fix, verdict
):
    twiceshy.session("codex", shop).fails(command, error).works(fix)
    WRONG_FLAG.made_in(twiceshy.session("codex", shop, days_ago=1))
    twiceshy("learn")
    out = twiceshy("status", "--all").out
    assert f"$ {command}\n" in out
    assert verdict in out
