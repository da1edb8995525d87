"""Switching detectors off, and the user's own patterns."""

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from twiceshy.core.config import Config
from twiceshy.core.lessons import Kind
from twiceshy.detect import detectors

KINDS = {"command_failure", "api_error", "knowledge_outdated", "capability_gap"}
GOOD = "---\npatterns:\n  - 'quota \\d+'\n  - 配额\nsuppress: [staging]\n---\nMy notes.\n"


@pytest.fixture
def save(history):
    def save(name, content):
        file = history.home.folder / "hooks" / name
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return detectors.load(Config(), history.home.folder)

    return save


def kinds_learned(history):
    history.fails("mk --fast", "error: unknown option '--fast' (zebra)").works("mk --quick")
    history.fails("gh api zebra", "gh: HTTP 502").uses("mcp__db__query", {}, "zebra is closed")
    history.fails("tf push zebra", "Error: 'push' is deprecated, use 'apply'").works(
        "tf apply zebra"
    )
    history.says("I don't have access to zebra.")
    return {lesson["kind"] for lesson in history.replay()["lessons"]}


@pytest.mark.parametrize("kind", sorted(KINDS))
def test_each_switch_turns_off_its_own_detector(history, kind):
    history.config = Config(**{kind: False})
    assert kinds_learned(history) == KINDS - {kind}


@pytest.mark.parametrize("kind", sorted(KINDS))
def test_each_file_suppresses_for_its_own_detector(history, save, kind):
    save(f"on_{kind}.md", "---\nsuppress:\n  - ZEBRA\n---\n")
    assert kinds_learned(history) == KINDS - {kind}


@pytest.mark.parametrize("kind", sorted(KINDS))
def test_an_added_pattern_finds_what_the_rules_do_not(history, save, kind):
    history.works("cat log", "the wombat sleeps").works("mk all", "built\nthe wombat sleeps")
    assert history.says("Fine. The wombat sleeps.").replay()["lessons"] == []
    save(f"on_{kind}.md", "---\npatterns: ['wombat \\w+$|wombat sleeps']\n---\n")
    lesson = history.only()
    assert (lesson["kind"], lesson["count"]) == (kind, 1)
    assert "wombat sleeps" in lesson["text"]


def test_a_failure_by_the_users_pattern_can_have_a_fix(history, save):
    save("on_command_failure.md", "---\npatterns: [skipped]\n---\n")
    history.works("mk all --fast", "skipped: bad option --fast").works("mk all --quick", "ok")
    assert "--quick" in history.told()[0]


@pytest.mark.parametrize(
    "content",
    [
        GOOD,
        GOOD.replace("\n", "\r\n"),
        GOOD.encode("utf-8-sig"),
        GOOD.encode("utf-16"),
        "\n\n" + GOOD.replace("---\n", "--- \n"),
        GOOD.partition("\nMy")[0],
        GOOD.replace("patterns:", "name: mine\n# why\nPatterns:"),
        GOOD.replace("[staging]", "staging"),
    ],
)
def test_files_as_people_save_them(save, content):
    found = save("On_API_Error.md", content)
    assert found.warnings == ()
    assert found.own_match(Kind.API_ERROR, "ok\nover QUOTA 12 now\nbye") == "over QUOTA 12 now"
    assert found.own_match(Kind.API_ERROR, "超出配额了") == "超出配额了"
    assert not found.allow(Kind.API_ERROR, "on Staging")
    assert found.allow(Kind.CAPABILITY_GAP, "on Staging")


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("", "must start with"),
        ("patterns: [a]\n", "must start with"),
        ("---\npattern: [a]\n---\n", "must start with"),
        ("---\nsuppress: [a]\npatterns: ['(?<=a)b']\n---\n", "item 1"),
        ("---\nsuppress: [a]\npatterns: [a\n---\n", "line"),
        ("---\npatterns: {a: b}\n---\n", "patterns"),
        (f"---\nsuppress: [{'a, ' * 201}]\n---\n", "more than 200"),
        (GOOD + "x" * 70_000, "on_api_error.md"),
        (b"---\nsuppress: [a\xff\xfe]\n---\n", "on_api_error.md"),
    ],
    ids=lambda value: repr(value[:24]),
)
def test_a_broken_file_leaves_the_built_in_rules(save, content, complaint):
    found = save("on_api_error.md", content)
    [warning] = found.warnings
    assert complaint in warning
    assert "built-in rules" in warning
    assert found.allow(Kind.API_ERROR, "a staging")


def test_a_misnamed_file_and_a_folder_are_pointed_out(history, save):
    (history.home.folder / "hooks" / "on_api_error.md").mkdir(parents=True)
    unreadable, misnamed = save("on_api_errors.md", GOOD).warnings
    assert "built-in rules" in unreadable
    assert "names no detector" in misnamed


def test_a_pattern_that_matches_nothing_at_all_suppresses_nothing(save):
    assert save("on_api_error.md", "---\nsuppress: ['x*']\n---\n").allow(Kind.API_ERROR, "a b")


LINES = ["---", "patterns:", "suppress:", "  - a+", "  - '('", "- [", "\t- x", "a: &b *b", "é", ""]


@seed(1)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(LINES) | st.text(max_size=6)).map("\n".join) | st.binary())
def test_any_file_is_used_whole_or_not_at_all(save, content):
    found = save(
        "on_api_error.md", content if isinstance(content, bytes) else f"---\n{content}\n---"
    )
    assert not (found.warnings and (found.added or found.suppressed))
    assert found.own_match(Kind.API_ERROR, "aa\nb") in ("", "aa", "b", "aa\nb")
