"""What all commands share: help, exit codes, pipes, terminals, locales and completion."""

import json
import os
import re
import shlex
import shutil
import subprocess

import click
import pytest

from tests.support.mistakes import NO_RUNNER, UNSAFE
from tests.support.terminal import command_paths, in_terminal
from twiceshy.cli.main import twiceshy as root

RULE = "数据库迁移必须写回滚脚本"


@pytest.mark.parametrize("path", list(command_paths()), ids=" ".join)
def test_every_commands_help_has_an_example_that_parses(twiceshy, path):
    out = " ".join(twiceshy(*path, "--help").out.split())
    example = shlex.split(re.search(r"Example.*?twiceshy ([^)]*)", out)[1])
    assert tuple(example[: len(path)]) == path
    command = root
    while example and isinstance(command, click.Group):
        command = command.get_command(click.Context(command), example.pop(0))
    command.make_context("twiceshy", example)


@pytest.mark.parametrize(
    "arguments",
    [["frobnicate"], ["list", "--tier", "tepid"], ["list", "--since", "soon"], ["show"], []],
    ids=" ".join,
)
def test_bad_usage_exits_2_and_prints_only_to_standard_error(twiceshy, arguments):
    printed = twiceshy(*arguments, status=2)
    assert printed.out == ""
    assert "Usage:" in printed.err


def test_the_installed_command_exits_0_1_or_2(twiceshy, home):
    assert twiceshy.process("--version").startswith(b"twiceshy ")
    twiceshy.process("learn", env={"TWICESHY_HOME": str(home / ".gitconfig")}, status=1)
    twiceshy.process("show", "nosuch", status=2)


def test_a_pipe_gets_no_escape_codes_even_from_a_coloured_error(twiceshy, shop):
    coloured = NO_RUNNER._replace(error=f"\x1b[31m{NO_RUNNER.error}\x1b[0m\x1b]0;title\x07")
    id = twiceshy.teach(coloured, shop)
    twiceshy.teach(UNSAFE, shop)
    twiceshy.remember("Be \x1b[1mbold.", shop)
    for command in ("list --all", f"show {id}", "status", "review", "config show", "demo"):
        printed = twiceshy(*command.split())
        assert printed.out
        assert "\x1b" not in printed.out + printed.err, command


def test_a_terminal_gets_colour_and_lines_that_fit(twiceshy, shop):
    twiceshy.remember(RULE * 5, shop)
    assert "\x1b[" in in_terminal("list")
    plain = in_terminal("list", NO_COLOR="1", COLUMNS="40")
    assert "\x1b" not in plain
    assert RULE * 5 in "".join(plain.split())
    # In GBK a character takes as many bytes as it takes columns.
    assert max(len(line.encode("gbk")) for line in plain.splitlines()) in (39, 40)


def test_in_a_terminal_init_asks_first(twiceshy, home):
    assert "Go ahead?" in in_terminal("init", "--host", "codex", typed="n\n", status=1)
    assert not (home / ".codex").exists()
    in_terminal("init", "--host", "codex", typed="y\nn\n")
    assert (home / ".codex/hooks.json").exists()


def test_a_reader_that_has_left_the_pipe_causes_no_complaint():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(["twiceshy", "status"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert done.stderr == b""


@pytest.mark.parametrize("env", [{"LANG": "C"}, {"LC_ALL": "C", "PYTHONUTF8": "0"}], ids=str)
def test_chinese_goes_in_and_out_in_the_c_locale(twiceshy, env):
    twiceshy.process("remember", RULE, env=env)
    assert RULE.encode() in twiceshy.process("search", "迁移", env=env)
    assert twiceshy.lessons()[0]["text"] == RULE


def test_a_legacy_locale_gets_its_own_encoding_and_escapes_for_the_rest(twiceshy, home):
    make = ["localedef", "-i", "de_DE", "-f", "ISO-8859-1", home / "de_DE.ISO-8859-1"]
    if not shutil.which("localedef") or subprocess.run(make, capture_output=True).returncode:
        pytest.skip("localedef cannot build a Latin-1 locale here")
    env = {"LOCPATH": str(home), "LANG": "de_DE.ISO-8859-1"}
    twiceshy.process("remember", "Grüße zuerst.".encode("latin-1"), env=env)
    twiceshy("remember", RULE)
    listed = twiceshy.process("list", env=env)
    assert "Grüße".encode("latin-1") in listed
    assert rb"\u6570\u636e" in listed
    as_json = json.loads(twiceshy.process("list", "--json", env=env))
    assert {lesson["text"] for lesson in as_json} == {"Grüße zuerst.", RULE}


@pytest.mark.parametrize(
    ("command", "status"),
    [("remember", 0), ("search", 0), ("show", 2), ("review accept", 2), ("list --project", 2)],
)
def test_an_argument_that_is_not_valid_text_is_no_crash(twiceshy, command, status):
    twiceshy(*command.split(), os.fsdecode(b"caf\xe9"), status=status)


def test_bash_completes_commands_options_keys_and_ids(twiceshy, shop):
    def completed(line):
        script = """
            eval "$(twiceshy completion bash)"
            COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
            _twiceshy_completion twiceshy
            echo "${COMPREPLY[@]}"
        """
        command = ["bash", "-c", script, "bash", "twiceshy", *line.split()]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()

    id = twiceshy.teach(NO_RUNNER, shop)
    assert completed("rem") == ["remember"]
    assert completed("list --ti") == ["--tier"]
    assert completed("config set noti") == ["notices"]
    assert completed(f"review accept {id[:2]}") == [id]


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_the_completion_scripts_for_other_shells_parse(twiceshy, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    script = twiceshy("completion", shell).out
    assert f"_TWICESHY_COMPLETE={shell}_complete" in script
    subprocess.run([shell, "-n"], input=script, text=True, check=True)
