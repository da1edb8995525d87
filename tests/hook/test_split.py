import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twiceshy.hook import split

SHELL_TEXT = st.lists(
    st.sampled_from(
        [*" \t\n;&|()<>'\"\\$`#={}-", "$(", "<<", "if", "env", "uv run", "a", "2", "完"]
    ),
    max_size=30,
).map("".join)
ARGUMENTS = st.lists(st.text(" \t\n;&|()<>'\"\\$`#*=ab2完", max_size=6), max_size=4)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("cd web && npm test || echo no", [["cd", "web"], ["npm", "test"], ["echo", "no"]]),
        ("make 2>&1 | tail -5 >log", [["make"], ["tail", "-5"]]),
        ("make &>log; sort <in", [["make"], ["sort"]]),
        ("echo 'a; b' \"c | d\" e\\ f", [["echo", "a; b", "c | d", "e f"]]),
        ("ls \\\n  -l", [["ls", "-l"]]),
        ("ls # then; rm", [["ls"]]),
        ("echo a#b", [["echo", "a#b"]]),
        ('echo "at $(date -u)"', [["date", "-u"], ["echo", "at $(...)"]]),
        ("echo `date`", [["date"], ["echo", "$(...)"]]),
        ("echo '$(date)'", [["echo", "$(date)"]]),
        ("(cd web; make)", [["cd", "web"], ["make"]]),
        ("if test -f a; then make; fi", [["test", "-f", "a"], ["make"]]),
        ("for f in a b; do wc $f; done", [["wc", "$f"]]),
        ("cat <<'END' >a\nrm b\nEND\nls", [["cat"], ["ls"]]),
        ("cat <<-END\n\trm b\n\tEND\nls", [["cat"], ["ls"]]),
        ("wc <<< text\nls", [["wc"], ["ls"]]),
        (r"C:\tools\go.exe vet", [[r"C:\tools\go.exe", "vet"]]),
        ("echo 'never closed", [["echo", "never closed"]]),
    ],
)
def test_a_line_splits_into_its_simple_commands(line, expected):
    assert split.commands(line) == expected


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("CI=1 ./node_modules/.bin/jest", ["jest"]),
        ("uv run --with httpx pytest -q", ["uv", "pytest"]),
        ("timeout -s KILL 30 env -u A B=1 make", ["timeout", "env", "make"]),
        ("mise exec node@22 -- npm ci", ["mise", "npm"]),
        ("python3 -m pip list", ["python3", "pip"]),
        ("uv sync", ["uv"]),
        ("command -v go", ["command"]),
        (r"C:\Tools\NPM.cmd test", ["npm"]),
        ("git add a && git commit", ["git"]),
        ("diff <(sort a) b", ["sort", "diff"]),
        ("A=1", []),
    ],
)
def test_programs_are_found_behind_wrappers_paths_and_variables(line, expected):
    assert split.programs(line) == expected


@pytest.mark.parametrize("line", ["make | tail", "make; echo $?", "make || true", "make\nls"])
def test_a_later_command_can_hide_a_failure(line):
    assert split.may_hide_failure(line)


@pytest.mark.parametrize(
    "line", ["make", "cd a && make", "make 2>&1", "grep 'a|b;c' f", "make;", "cat <<E\na | b\nE\n"]
)
def test_a_line_that_stops_at_its_first_failure_hides_none(line):
    assert not split.may_hide_failure(line)


@given(SHELL_TEXT | st.text())
def test_any_text_splits_into_commands_that_have_words(text):
    found = split.commands(text)
    assert all(found)
    assert len(split.programs(text)) <= sum(map(len, found))
    assert split.may_hide_failure(text) in (True, False)


@given(st.lists(ARGUMENTS, min_size=1, max_size=3), st.sampled_from([" && ", "|", "; ", "\n"]))
def test_what_shlex_quotes_comes_back_word_for_word(arguments, separator):
    commands = [["tool", *words] for words in arguments]
    assert split.commands(separator.join(map(shlex.join, commands))) == commands


@given(st.lists(st.sampled_from(["a", " ", "'b \"'", '"c \' ;"', '"\\""', '"\\\\"', "\\ ", "''"])))
def test_mixed_quoting_is_read_as_shlex_reads_it(pieces):
    line = "tool " + "".join(pieces)
    assert split.commands(line) == [shlex.split(line)]


@pytest.mark.parametrize("opener", ["(", "$(", '"$(', "`$(", "<(", "env "])
def test_endless_nesting_does_not_cost_the_commands_before_it(opener):
    assert split.programs("make; " + opener * 50_000)[0] == "make"
