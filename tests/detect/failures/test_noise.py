"""Failures that look like a mistake and its fix, and must teach nothing."""

import pytest

from twiceshy.core.events import Outcome

RED = "FAILED tests/test_cart.py::test_sum - AssertionError: cannot add tax"
EDIT = None
EPISODES = {
    "red test, then an edit": [("pytest -q", RED), EDIT, "pytest -q -x"],
    "red test, then a narrower run": [("pytest", RED), "pytest tests/test_user.py"],
    "red test, then deselected": [("pytest", RED), "pytest --deselect tests/test_cart.py"],
    "red test, then a shell edit": [("pytest", RED), "sed -i s/3/4/ cart.py && TZ=UTC pytest"],
    "formatter": [
        ("ruff format --check", "Would reformat: a.py"),
        "ruff format",
        "ruff format --check",
    ],
    "flake": [("fleet pull", "fleet: connection reset by peer"), "fleet pull --verbose"],
    "plain retry": [("fleet pull", "fleet: something went wrong"), "fleet pull"],
    "no match": [("grep -r TODO src", ""), "grep -ri todo src"],
    "guessed file": [
        ("cat src/db.py", "cat: src/db.py: No such file or directory"),
        "cat src/store.py",
    ],
    "folder made later": [
        ("ls out", "ls: out: No such file or directory"),
        "mkdir -p out",
        "ls out",
    ],
    "probe": [("which yq", "yq not found"), "which jq"],
    "glob as a probe": [("ls *.lock", "zsh: no matches found: *.lock"), "ls"],
    "asking git": [
        ("git rev-parse @{u}", "fatal: no upstream configured for branch 'a'"),
        "git status",
    ],
    "remote is ahead": [
        ("git push", "! [rejected] main -> main (fetch first)"),
        "git pull",
        "git push",
    ],
    "next job": [("mise run test", "error: task test could not finish"), "mise run lint"],
    "reading the help": [("fleet scale", "fleet: cannot scale just now"), "fleet scale --help"],
    "a dry run": [("fleet scale", "fleet: cannot scale just now"), "fleet scale --dry-run"],
    "unknown error, then an edit": [
        ("./sync", "sync: cannot parse the rules"),
        EDIT,
        "./sync --all",
    ],
    "trying out a check": [("MODE=bad ./app", "app: MODE is not valid"), "./app"],
    "a bug in inline code": [
        ("python3 -c 'print(rows.get(1))'", "AttributeError: 'list' object has no attribute 'get'"),
        "python3 -c 'import json; data = json.load(open(0)); print(get_all(data))'",
    ],
    "an option that is then built": [
        ("./app --gzip", "app: unrecognized option '--gzip'"),
        "./app",
        EDIT,
        "./app --gzip",
    ],
    "a made-up option": [("./app --bogus", "app: unrecognized option '--bogus'"), "./app"],
    "a typing slip": [
        ("git switch mian", "fatal: pathspec 'mian' did not match any file"),
        "git switch main",
    ],
    "tracing a flake": [("./health", "health: not ready yet"), "bash -x ./health"],
    "an outage": [("git fetch", "fatal: Could not resolve host: example.com"), "git fetch"],
}


@pytest.mark.parametrize("episode", EPISODES.values(), ids=EPISODES)
def test_it_teaches_nothing(history, episode):
    for step in episode:
        if step is EDIT:
            history.edits()
        elif isinstance(step, str):
            history.works(step)
        else:
            history.fails(*step)
    assert history.told() + history.told("held") == []
    assert history.replay()["summary"]["failures"] == 1


@pytest.mark.parametrize(
    "command",
    [
        "cat build.log | tail",
        "git log -3 | cat",
        "grep -r found . | head",
        "docker logs api | tail",
    ],
)
def test_error_text_that_is_only_printed_is_no_failure(history, command):
    history.works(command, "step 3: protoc: command not found")
    assert history.replay()["summary"]["failures"] == 0


@pytest.mark.parametrize("outcome", [Outcome.INTERRUPTED, Outcome.NOT_RUN, Outcome.UNKNOWN])
def test_a_command_that_did_not_finish_is_neither_mistake_nor_fix(history, outcome):
    history.works("mk --fast", "mk: bad option --fast", outcome=outcome).works("mk --quick")
    history.fails("ft --fast", "ft: bad option --fast").works("ft --quick", outcome=outcome)
    assert history.told() == []


def test_calls_sent_together_are_no_reaction_to_each_other(history):
    history.fails("mk --fast", "mk: bad option --fast", batch="one").works(
        "mk --quick", batch="one"
    )
    assert history.told() == []
    assert history.works("mk --quick", batch="two").told()
