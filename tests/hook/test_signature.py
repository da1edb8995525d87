import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twiceshy.hook.signature import EDGE, find, fold, plain

WORDS = st.lists(st.sampled_from(["no", "not", "go", "gofmt", "--all", "--all-files"]), max_size=6)


@pytest.mark.parametrize(
    ("signature", "output"),
    [
        ("cannot open *: permission denied", "tar: Cannot open /srv/a b: Permission denied"),
        ("no module named 'yaml'", "No module named “yaml”"),
        ("unknown flag: --all", "Error:\tunknown   flag: --all."),
        ("error: bad port", "\x1b[1;31merror\x1b[0m: bad port"),
        ("error: bad port", "50%\rerror: bad port\r\n"),
        ("go: 未找到命令", "bash: go：未找到命令啊"),
    ],
)
def test_an_error_is_known_whatever_its_values_case_quotes_and_colours(signature, output):
    assert find(signature, fold(plain(output)))


@pytest.mark.parametrize(
    ("signature", "output"),
    [
        ("command not found: go", "command not found: gofmt"),
        ("go: command not found", "cargo: command not found"),
        ("unknown flag: --all", "unknown flag: --all-files"),
        ("cannot open *: denied", "cannot open a\nb: denied"),
        ("cannot open * denied", "denied, so cannot open"),
        ("* *", "anything"),
    ],
)
def test_a_near_miss_is_not_the_error(signature, output):
    assert find(signature, fold(plain(output))) is None


def test_the_first_line_that_fits_is_returned():
    assert find("bad * port", "bad portal\nbad tcp port\nbad udp port") == "bad tcp port"


def test_only_the_ends_of_a_long_output_are_kept():
    filler = "working\n" * EDGE
    kept = plain(f"first\n{filler}middle\n{filler}last")
    assert [word in kept for word in ("first", "middle", "last")] == [True, False, True]
    assert len(kept) <= 2 * EDGE + 1


@given(st.text('Aa \t\xa0\n："`’İ完') | st.text())
def test_folding_twice_changes_nothing(text):
    assert fold(fold(text)) == fold(text)


@given(st.text("a*: -\n完"), st.text("a*: -\n\r\x1b[1;m完"))
def test_whatever_is_found_is_one_whole_line(signature, output):
    folded = fold(plain(output))
    assert find(signature, folded) in [None, *folded.split("\n")]


@given(st.text().filter(lambda line: fold(line).replace("*", "").strip() and "\n" not in line))
def test_a_line_is_its_own_signature(line):
    assert find(fold(line), fold(f"{line}\n")) == fold(line)


@given(WORDS.filter(bool), WORDS)
def test_matching_agrees_with_a_regular_expression(pieces, line):
    pattern = ".*".join(rf"(?<!\S){piece}(?!\S)" for piece in pieces)
    found = find(" * ".join(pieces), " ".join(line))
    assert bool(found) == bool(re.search(pattern, " ".join(line)))
