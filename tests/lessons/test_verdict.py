"""What holds of every history and every tally."""

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from twiceshy.core import claims
from twiceshy.core.claims import Tally, Verdict
from twiceshy.core.events import Outcome
from twiceshy.lessons.verdict import judge

RANK = {"silence": 0, "held": 1, "evidence": 1, "advice": 2}
# A command, the error that it may fail with, and the command that may follow it.
EPISODES = [
    ("python a.py", "bash: python: command not found", "python3 a.py"),
    ("fleet ps --wide", "unknown flag: --wide", "fleet ps --long"),
    ("./report", "report: DEPOT is not set", "DEPOT=a ./report"),
    ("cargo check", "error: could not find `Cargo.toml` in `/a`", "cd core && cargo check"),
    ("pnpm test", "FAIL a.test.ts\nError: cannot reach the cache", "pnpm build && pnpm test"),
    ("bun run lint", "error: 3 problems", "bun run test"),
    ("cat -A x", "cat: illegal option -- A", "cat -v x"),
    ("cat src/a.py", "cat: src/a.py: No such file or directory", "cat lib/a.py"),
]
OUTPUTS = ["", "ok", "Checked 58 files. No problems found.", "0 failed", "Welcome to Alpine Linux"]
SESSIONS = st.lists(
    st.lists(st.tuples(st.sampled_from(EPISODES), st.booleans(), st.booleans()), max_size=4),
    min_size=1,
    max_size=4,
)


def verdicts(history, sessions, ending="", more=()):
    history.events.clear()
    for session in sessions:
        history.new_session()
        for (wrong, error, right), fails, is_followed in session:
            outcome = Outcome.FAILED if fails and not ending else Outcome.OK
            history.works(wrong + ending, error if fails else "ok", outcome=outcome)
            if is_followed:
                history.works(right + ending)
    for command in more:
        history.new_session().works(command)
    lessons = history.replay()["lessons"]
    return {one["evidence"][0]["command"]: one["verdict"]["name"] for one in lessons}


def advised(found):
    return {command for command, verdict in found.items() if verdict == "advice"}


@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(
                [command for wrong, _, right in EPISODES for command in (wrong, right)]
            ),
            st.sampled_from(["", " 2>&1 | tail -4", "; echo done", " || true"]),
            st.sampled_from(OUTPUTS),
            st.booleans(),
        ),
        max_size=20,
    )
)
def test_a_history_in_which_everything_works_teaches_nothing(history, calls):
    history.events.clear()
    for command, ending, output, is_new_session in calls:
        (history.new_session() if is_new_session else history).works(command + ending, output)
    assert history.replay()["lessons"] == []


@settings(max_examples=40)
@given(SESSIONS)
def test_a_pipe_after_every_command_adds_no_advice(history, sessions):
    # A stock remedy needs no success, and only a success that is seen can take it back.
    sessions = [[one for one in session if one[1] or "-A" not in one[0][0]] for session in sessions]
    assert advised(verdicts(history, sessions, " | tail")) <= advised(verdicts(history, sessions))


@settings(max_examples=40)
@given(SESSIONS, st.lists(st.sampled_from([wrong for wrong, _, _ in EPISODES]), max_size=3))
def test_more_successes_of_the_wrong_form_never_raise_a_verdict(history, sessions, successes):
    before, after = verdicts(history, sessions), verdicts(history, sessions, more=successes)
    assert all(RANK[verdict] <= RANK[before[command]] for command, verdict in after.items())


CLAIMS = [
    claims.Launch(command="go", error=claims.MISSING_PROGRAM, way="/opt/go"),
    claims.Reword(command="mk", added=("--a",)),
    claims.RunFirst(command="mk", step="make"),
    claims.Remedy(command="cat", error="bsd_cat"),
    claims.AlwaysFails(command="tool:Fetch"),
    claims.AlwaysFails(command="go", error=claims.MISSING_PROGRAM),
]
TALLIES = st.builds(Tally, **dict.fromkeys(Tally.__struct_fields__, st.integers(0, 4)))


@given(st.sampled_from(CLAIMS), TALLIES, st.booleans())
def test_the_same_holds_of_any_tally(claim, tally, is_the_latest):
    more = {"wrong_worked": tally.wrong_worked + 1}
    if is_the_latest:
        more |= {"wrong_worked_lately": tally.wrong_worked_lately + 1, "wrong_failed_lately": 0}
    after = judge(claim, msgspec.structs.replace(tally, **more))
    assert RANK[after.verdict] <= RANK[judge(claim, tally).verdict]
    assert after.reason.en
    assert after.reason.zh


def test_one_odd_failure_among_many_successes_teaches_nothing(history):
    for _ in range(3):
        history.new_session().works("head -3 a.txt")
    history.new_session().fails("head -3 a.txt", "bash: head: command not found")
    lesson = history.works("/usr/bin/head -3 a.txt").only()
    assert (lesson["status"], lesson["tally"]["wrong_worked"]) == ("candidate", 3)


def test_a_step_that_is_seldom_needed_is_still_advice(history):
    for _ in range(8):
        history.new_session().works("npm test")
    for _ in range(2):
        history.new_session().fails("npm test", "sh: 1: vitest: not found").works("npm ci")
        history.works("npm test")
    assert history.only()["verdict"]["name"] == Verdict.ADVICE


@pytest.mark.parametrize(("went_well", "is_told"), [(0, True), (1, True), (2, False)])
def test_what_keeps_failing_is_given_as_a_count_with_no_order(history, went_well, is_told):
    for _ in range(went_well):
        history.new_session().works("./sync")
    for _ in range(3):
        history.new_session().fails("./sync", "sync: the licence is not valid")
    lesson = history.only()
    assert (lesson["verdict"]["name"] == Verdict.EVIDENCE) == is_told
    assert ("3 times in 3 sessions" in lesson["text"]) == is_told
    assert not lesson["fix"]


def test_runs_whose_status_is_unknown_keep_it_from_being_said_to_always_fail(history):
    for _ in range(3):
        history.new_session().works("git commit -F - <<'EOF'\nAdd carts\nEOF")
        history.new_session().fails("git commit -m carts", "error: the hook found 2 problems")
    assert history.only()["status"] == "candidate"


def test_the_brief_never_quotes_a_tools_output(twiceshy, shop):
    twiceshy.install()
    for day in (3, 2, 1):
        twiceshy.session("codex", shop, days_ago=day).fails("./sync", "error: ask the wombat")
    twiceshy("learn")
    brief = str(twiceshy.hook("claude-code", "SessionStart", {"session_id": "s", "cwd": str(shop)}))
    assert "./sync" in brief
    assert "wombat" not in brief
    shown = " ".join(twiceshy("show", twiceshy.lessons()[0]["id"]).out.split())
    assert "Verdict: evidence only" in shown
    assert "failed in 3 sessions; worked in 0 sessions" in shown


def test_a_lesson_is_not_given_once_a_path_that_it_needs_is_gone(twiceshy, shop, home):
    twiceshy.install()
    (program := home / ".kit/bin/nim").parent.mkdir(parents=True)
    program.touch()
    session = twiceshy.session("codex", shop).fails("nim c a", "bash: nim: command not found")
    session.works(f"{program} c a")
    twiceshy("learn")
    start = ("claude-code", "SessionStart", {"session_id": "s", "cwd": str(shop)})
    assert ".kit/bin/nim" in str(twiceshy.hook(*start))
    program.unlink()
    assert "nim" not in str(twiceshy.hook(*start))
    replayed = twiceshy.json("replay", session.file)["lessons"]
    assert [one["status"] for one in replayed] == ["active"]
