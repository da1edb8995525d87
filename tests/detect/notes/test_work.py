import pytest

from twiceshy.core.events import Origin, Outcome, ShellCall
from twiceshy.detect.notes import work
from twiceshy.detect.notes.check import Result

RIGHT = "just check-all"
NOTE = f"`make check` fails here; run `{RIGHT}`."


def call(command, outcome=Outcome.OK, output=""):
    origin = Origin("codex", "s", "/p")
    return ShellCall(
        origin=origin, id=command, at=1, command=command, cwd="/p", outcome=outcome, output=output
    )


FAILED = call("make check", Outcome.FAILED, "make: tox: not found. Run otter to repair.")


def checked(*calls, text=NOTE, quote=RIGHT):
    return work.check_work(text, quote, calls, str)[0]


@pytest.mark.parametrize(
    "command",
    [RIGHT, f"git status; {RIGHT} 2>&1", f"cd app && {RIGHT} fast && echo ok"],
)
def test_a_command_that_worked_after_a_failure_is_accepted(command):
    assert checked(FAILED, call(command)).result is Result.ACCEPTED


@pytest.mark.parametrize(
    "last",
    [
        call(RIGHT, Outcome.FAILED),
        call(RIGHT, Outcome.UNKNOWN),
        *(call(RIGHT + rest) for rest in (" | tail", " || true", "; ls", " &", " --dry-run")),
    ],
)
def test_a_status_that_is_hidden_proves_nothing(last):
    assert checked(FAILED, last).reason == work.UNPROVED


def test_the_last_run_that_shows_its_status_decides():
    assert checked(FAILED, call(RIGHT), call(f"{RIGHT} | tail")).result is Result.ACCEPTED
    assert checked(FAILED, call(RIGHT), call(RIGHT, Outcome.FAILED)).reason == work.UNPROVED


@pytest.mark.parametrize("command", [f"echo {RIGHT}", f'echo "a; {RIGHT}"', f"{RIGHT}x", "ls"])
def test_a_command_that_was_only_mentioned_is_not_found(command):
    assert checked(FAILED, call(command)).result is Result.DISCARDED


@pytest.mark.parametrize("rest", [" 2>&1 | tail", "; git status --short"])
def test_a_failure_whose_status_is_hidden_counts(rest):
    piped = call(f"make check{rest}", output="make: *** [check] Error 127\n M a.py")
    assert checked(piped, call(RIGHT)).result is Result.ACCEPTED


def test_with_no_failure_there_was_nothing_to_learn():
    assert checked(call(RIGHT), FAILED).reason == work.NO_FAILURE


@pytest.mark.parametrize(
    ("text", "result"),
    [
        (f"`tox` is not installed, so run `{RIGHT}`.", Result.ACCEPTED),
        (f"Run `otter` and then `{RIGHT}`.", Result.WAITS),
        (f"If it fails run `otter`, then `{RIGHT}`.", Result.WAITS),
        (f"Never run `{RIGHT}`.", Result.WAITS),
        ("Upload the build folder.", Result.WAITS),
    ],
)
def test_the_sentence_advises_that_command_and_no_other(text, result):
    assert checked(FAILED, call(RIGHT), text=text).result is result


def test_a_risky_command_waits():
    risky = "git commit --no-verify"
    assert checked(FAILED, call(risky), text="Commit with git.", quote=risky).result is Result.WAITS
