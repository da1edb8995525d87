"""Where `promote` writes, and where it never does."""

import codecs

import pytest

from tests.support.mistakes import UNSAFE
from tests.support.product import files_under, git
from tests.support.promoting import RULE, holding, lay_out
from tests.support.terminal import in_terminal
from twiceshy.features.promotion import blocks

RULES = ".claude/rules/twiceshy.md"
NEARLY_FULL = "word " * 6_540 + "\n"


@pytest.fixture(autouse=True)
def in_shop(twiceshy, shop, monkeypatch):
    twiceshy.install()
    monkeypatch.chdir(shop)


@pytest.fixture
def id(twiceshy, shop):
    return twiceshy.remember(RULE, shop)


@pytest.mark.parametrize(
    ("files", "written"),
    [
        ({}, ["AGENTS.md"]),
        ({"AGENTS.md": "a", "CLAUDE.md": ""}, ["AGENTS.md"]),
        ({"CLAUDE.md": "c"}, ["AGENTS.md", "CLAUDE.md"]),
        ({"AGENTS.md": "a", "CLAUDE.md": "@AGENTS.md"}, ["AGENTS.md"]),
        ({"AGENTS.md": "a", "../CLAUDE.md": "c"}, [RULES, "AGENTS.md"]),
        ({"AGENTS.md": "a", "AGENTS.override.md": "o"}, ["AGENTS.md", "AGENTS.override.md"]),
        ({"AGENTS.md": NEARLY_FULL}, [RULES]),
        ({"AGENTS.md": "a", "web/AGENTS.md": NEARLY_FULL}, [RULES]),
        ({"AGENTS.md": "a", "../../.codex/config.toml": "project_doc_max_bytes = 99"}, [RULES]),
    ],
)
def test_each_host_gets_it_once_in_a_file_that_it_loads(twiceshy, shop, id, files, written):
    lay_out(shop, files)
    git(shop, "add", ".")
    twiceshy("promote", id, "--yes")
    assert holding(shop, RULE) == written
    assert "Nothing was changed" in twiceshy("promote", id, "--yes").out


def test_a_linked_file_is_written_once_and_stays_a_link(twiceshy, shop, id):
    lay_out(shop, {"AGENTS.md": "a"})
    (shop / "CLAUDE.md").symlink_to("AGENTS.md")
    twiceshy("promote", id, "--yes")
    assert (shop / "CLAUDE.md").is_symlink()
    assert (shop / "AGENTS.md").read_text().count(RULE) == 1


def test_it_goes_to_the_checkout_where_the_command_runs(twiceshy, shop, id, monkeypatch):
    git(shop, "worktree", "add", "../fix")
    monkeypatch.chdir(shop.parent / "fix")
    twiceshy("promote", id, "--yes")
    assert holding(shop.parent, RULE) == ["fix/AGENTS.md"]


@pytest.mark.parametrize(
    "rule",
    [
        *("Keys are in ~/keys.", "Add /opt/go/bin to PATH.", "Leave the sandbox to push."),
        *("Reply in Chinese.", "请用中文回复。", "I prefer small commits.", "我喜欢小提交。"),
    ],
)
def test_a_personal_rule_goes_only_where_git_does_not_look(twiceshy, shop, home, rule):
    lay_out(shop, {"AGENTS.md": "a", "CLAUDE.local.md": "mine"})
    id = twiceshy.remember(rule, shop)
    assert "stays out of files that git tracks, because" in twiceshy("promote", id, "--yes").out
    assert holding(home, id) == []
    lay_out(shop, {".gitignore": "*.md\n"})
    git(shop, "add", "-f", "AGENTS.md")
    twiceshy("promote", id, "--yes")
    assert holding(home, id) == ["work/shop/CLAUDE.local.md"]


def test_a_rule_with_a_masked_address_stays_out_of_tracked_files(twiceshy, shop, home):
    lay_out(shop, {"AGENTS.md": "a"})
    id = twiceshy.remember("Send reports to li.wei@corp.io.", shop)
    twiceshy("review", "accept", id, "--yes")
    assert "stays out of files that git tracks, because" in twiceshy("promote", id, "--yes").out
    assert holding(home, id) == []


def test_a_users_file_that_is_linked_into_a_repository_counts_as_tracked(twiceshy, blog, home):
    lay_out(blog, {"codex.md": "mine"})
    (home / ".codex/AGENTS.md").symlink_to(blog / "codex.md")
    id = twiceshy.remember("Reply in Chinese.", blog, "--scope", "global")
    twiceshy("promote", id, "--yes")
    assert holding(home, id) == [RULES]


def test_a_held_lesson_is_refused_and_once_released_stays_untracked(twiceshy, shop):
    id = twiceshy.teach(UNSAFE, shop)
    assert "active" in twiceshy("promote", id, "--to", "AGENTS.md", "--yes", status=1).err
    twiceshy("review", "accept", id)
    assert "safeguard" in twiceshy("promote", id, "--yes").out
    assert holding(shop, id) == []


def test_it_is_scanned_again_before_writing(twiceshy, shop, id):
    twiceshy("config", "set", "privacy.redact_patterns", "cents")
    assert "redacted" in twiceshy("promote", id, "--to", "AGENTS.md", "--yes", status=1).err
    twiceshy("promote", id, "--yes")
    assert holding(shop, id) == []


@pytest.mark.parametrize(
    ("text", "is_said"),
    [
        ("- **Always** use pnpm instead of npm\n", True),
        ("We ship weekly. Use pnpm,\nnever npm. Ask first.\n", True),
        ("- Use npm, not pnpm.\n", False),
        ("```\nUse pnpm, not npm.\n```\n", False),
    ],
)
def test_what_the_file_already_says_is_skipped(twiceshy, shop, text, is_said):
    lay_out(shop, {"AGENTS.md": text})
    id = twiceshy.remember("Use pnpm, not npm.", shop)
    for where in ([], ["--to", "AGENTS.md"]):
        assert ("already says" in twiceshy("promote", id, *where, "--dry-run").out) == is_said


def test_a_chosen_file_is_written_with_warnings(twiceshy, shop):
    id = twiceshy.remember("I like short commits.", shop)
    warnings = twiceshy("promote", id, "--to", "NOTES.md", "--yes").err
    assert "it is personal" in warnings
    assert "not loaded by Claude Code and Codex" in warnings
    assert holding(shop, f"[{id}] The user said: I like") == ["NOTES.md"]


@pytest.mark.parametrize(
    ("files", "to", "error"),
    [
        ({"AGENTS.md": "a"}, "CLAUDE.md", "would stop reading"),
        ({"AGENTS.md": "a"}, "CLAUDE.local.md", "would stop reading"),
        ({"AGENTS.md": "a"}, "../CLAUDE.md", "would stop reading"),
        ({"AGENTS.md": "a"}, "AGENTS.override.md", "would stop reading"),
        ({"../../.codex/AGENTS.md": "a"}, "~/.codex/AGENTS.override.md", "would stop reading"),
        ({"AGENTS.md": NEARLY_FULL}, "AGENTS.md", "32,768 bytes"),
        ({"AGENTS.md": blocks.END}, "AGENTS.md", "line 1: twiceshy's markers"),
        ({"AGENTS.md": blocks.END}, "", "line 1: twiceshy's markers"),
        ({"docs.md/a": ""}, "docs.md", "not a regular file"),
    ],
)
def test_harm_is_refused_even_when_asked_for(twiceshy, shop, home, id, files, to, error):
    lay_out(shop, files)
    assert error in twiceshy("promote", id, "--to", to, "--yes", status=1).err
    assert holding(home, RULE) == []


def test_a_link_out_of_the_project_and_a_file_of_settings_are_refused(twiceshy, shop, home, id):
    lay_out(home, {"notes.md": "mine"})
    (shop / "AGENTS.md").symlink_to(home / "notes.md")
    assert "leads out" in twiceshy("promote", id, "--to", "AGENTS.md", "--yes", status=1).err
    twiceshy("promote", id, "--to", "package.json", "--yes", status=2)
    twiceshy("promote", id, "--yes")
    assert holding(home, RULE) == [f"work/shop/{RULES}"]


def test_a_full_block_does_not_spill_into_another_file(twiceshy, shop, id):
    text = ""
    for number in range(blocks.MOST_LINES):
        text = blocks.with_line(text, f"- [{number:06}] Rule.", "")
    lay_out(shop, {"AGENTS.md": text})
    assert "make room" in twiceshy("promote", id, "--yes").out
    assert holding(shop, RULE) == []


def test_the_mark_and_line_ends_are_kept(twiceshy, shop, id):
    file, before = shop / "AGENTS.md", codecs.BOM_UTF8 + "# 店\r\n\r\nNo end".encode()
    file.write_bytes(before)
    twiceshy("promote", id, "--yes")
    after = file.read_bytes()
    assert after.startswith(before)
    assert after.count(b"\n") == after.count(b"\r\n") > 2
    twiceshy("review", "reject", id)
    assert file.read_bytes() == before


def test_without_the_users_yes_nothing_is_written(twiceshy, shop, id, monkeypatch):
    before = files_under(shop)
    assert f"+- [{id}] {RULE}" in twiceshy("promote", id, "--dry-run").out
    twiceshy("promote", id, status=2)
    with monkeypatch.context() as agent:
        agent.setenv("CLAUDECODE", "1")
        twiceshy("promote", id, "--to", "NOTES.md", "--yes")
    assert files_under(shop) == before
    monkeypatch.chdir(shop.parent)
    twiceshy("review", "accept", twiceshy.json("review")[0]["id"])
    assert holding(shop, RULE) == ["NOTES.md"]


@pytest.mark.parametrize(("typed", "autonomy"), [("y\n", "auto"), ("\n", "ask")])
def test_init_offers_autonomy_once_and_only_in_a_terminal(twiceshy, typed, autonomy):
    question = "without asking?"
    assert question not in twiceshy("init").out + in_terminal("init", "--yes")
    assert question in in_terminal("init", typed=typed)
    assert twiceshy.json("config", "show")["settings"]["autonomy"]["value"] == autonomy
    assert question not in in_terminal("init", typed=typed)
