import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from twiceshy.detect.error_line import masked, telling_line
from twiceshy.hook import signature

PIECES = st.sampled_from(
    [
        *"error: cannot open --fast 'name' /srv/a.py 42 ( ) { } | && \n".split(" "),
        *'" ` <TOKEN> 找不到 文件 ： . *'.split(),
        *[
            "bash: line 1:",
            "x: command not found",
            "No such file or directory",
            "\x1b[31m",
            "\r",
            "cd a",
            "mk",
        ],
    ]
)
TEXT = st.lists(PIECES, max_size=12).map(" ".join)


@pytest.mark.parametrize(
    ("output", "line"),
    [
        ("> app@1 build\n\nError: no target is set\nnpm error code 1", "Error: no target is set"),
        (
            'Traceback (most recent call last):\n  File "a", line 1\nOSError: bad key',
            "OSError: bad key",
        ),
        ("WARNING: this is not fast\n  and cannot be\nusage: mk [-q]", "usage: mk [-q]"),
        ("Fatal: cannot read rules\nFatal: cannot start", "Fatal: cannot read rules"),
        ("正在构建\n错误：缺少配置文件\n已退出", "错误：缺少配置文件"),
        ("exit status 1", ""),
    ],
)
def test_the_line_that_states_the_error_is_chosen(output, line):
    assert telling_line(output) == line


def test_what_varies_from_run_to_run_is_masked():
    line = "/bin/sh: 3: cannot open /srv/a.log for web (try 12) with --no-wait. Call support."
    assert masked(line, {"web"}) == "cannot open * for * (try *) with --no-wait"


@given(TEXT)
def test_a_signature_matches_the_output_that_it_was_made_from(output):
    output = signature.plain(output)
    if line := telling_line(output):
        assert signature.find(signature.fold(masked(line)), signature.fold(output))


@settings(max_examples=60)
@given(st.lists(st.tuples(TEXT, TEXT, st.booleans()), min_size=1, max_size=4))
def test_no_history_breaks_learning_or_makes_a_lesson_of_several_lines(history, calls):
    history.events.clear()
    history.new_session()
    for command, output, failed in calls:
        (history.fails if failed else history.works)(command, output)
    assert all("\n" not in lesson["text"] for lesson in history.replay()["lessons"])
