import pytest

from twiceshy.detect import programs, shell


@pytest.mark.parametrize(
    ("command", "looks"),
    [
        ("npm version", True),
        ("kubectl version --client", True),
        ("go version -m kiosk", True),
        ("git config user.name", True),
        ("npm version 2.4.0", False),
        ("poetry version minor", False),
        ("git config pull.rebase true", False),
    ],
)
def test_a_verb_that_looks_does_work_when_given_a_value(command, looks):
    (step,) = shell.steps(command, "")
    assert programs.only_looks(step) is looks
