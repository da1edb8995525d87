"""The manual's examples run, and no page or `--help` names a command or flag that is not there."""

import glob
import os
import re
import shlex
import subprocess
import sys

import click
import pytest

from tests.support.loop import Skills
from tests.support.manual import PAGES, READMES, blocks
from tests.support.product import repository, shop, twiceshy
from tests.support.skills import LOOP, write_skill
from tests.support.terminal import command_paths
from twiceshy.cli.main import twiceshy as root

__all__ = ["shop", "twiceshy"]

IN_CHAT = ("accept", "reject", "确认", "拒绝")
PLACEHOLDER = re.compile(r"\b(?:ID|k3f7a2)\b")
# These need a host, a model, a scheduler or a server. Their own tests run them.
ONLY_PARSED = re.compile(
    r"sessions (send|spawn|log|stop)|full |loop install|--semantic|--ci|example\.com|--to team"
    r"|--answers"
)


def resolved(words):
    command, context = root, click.Context(root)
    for word in words:
        if not isinstance(command, click.Group) or not re.fullmatch("[a-z]+", word):
            break
        command = command.get_command(context, word)
        assert command, words
    return command, {name for one in command.get_params(context) for name in one.opts}


def shell_lines(page):
    text = "\n".join(blocks(page, "sh", "console"))
    return re.findall(r"^(?:\$ )?twiceshy (.*)", text, re.M)


def test_every_command_and_flag_that_is_named_exists(twiceshy):
    helps = "\n".join(twiceshy(*path, "--help").out for path in command_paths())
    named = re.findall(r"Example: twiceshy (.*)", helps)
    named += re.findall(r"`twiceshy ([^`]+)`", helps + "".join(PAGES.values()))
    named += [line for page in PAGES for line in shell_lines(page)]
    assert len(named) > 150
    for line in named:
        words = re.sub(r"""'[^']*'|"[^"]*"|#.*""", "TEXT", line).split()
        if words[0] not in IN_CHAT:
            assert {word for word in words if re.match("--[a-z]", word)} <= resolved(words)[1], line


@pytest.mark.parametrize("page", [*filter(shell_lines, PAGES)], ids=lambda page: page.name)
def test_the_commands_of_a_page_run_in_order(twiceshy, home, shop, monkeypatch, page):
    monkeypatch.chdir(shop)
    if page.name == "loop.md":
        Skills(home, twiceshy, shop)
    if page.name == "guards.md":
        (shop / "AGENTS.md").write_text("\n" * 11 + "- Never push to main.\n")
    if page.name == "control.md":
        for folder in ("shop-old", "clients/site"):
            twiceshy.remember("Prices are whole cents.", repository(home / folder))
        twiceshy("projects", "join", home / "clients/site", shop, "--yes")
    write_skill(home / ".claude/skills", LOOP["en"], name="deploy")
    (shop / ".learnings").mkdir()
    (shop / ".learnings/LEARNINGS.md").write_text("# Learnings\n")
    id = twiceshy.remember("Never run `git push --force`.", shop)
    for line in (one for one in shell_lines(page) if not ONLY_PARSED.search(one)):
        words = shlex.split(PLACEHOLDER.sub(id, line), comments=True)
        words = [w for word in map(os.path.expanduser, words) for w in glob.glob(word) or [word]]
        twiceshy(*words, *resolved(words)[1] & {"--yes"})


def test_the_python_examples_run(twiceshy, shop):
    examples = [code for page in PAGES for code in blocks(page, "python")]
    printed = [subprocess.check_output([sys.executable, "-c", one], cwd=shop) for one in examples]
    assert b"Prices are whole cents." in b"".join(printed)


@pytest.mark.parametrize(("readme", "language"), [(READMES[0], "en"), (READMES[1], "zh")])
def test_the_readme_quotes_the_demo_as_it_is(twiceshy, readme, language):
    twiceshy("config", "set", "language", language)
    (quoted,) = blocks(readme, "text")
    assert set(quoted.splitlines()) <= set(twiceshy("demo").out.splitlines())
