"""Whatever command an agent runs, it learns nothing of another project's lessons."""

import pytest

from tests.support.mistakes import NO_VARIABLE, UNSAFE
from tests.support.product import repository

PRIVATE = ("Kestrel", "DEPOT", "orchard")


@pytest.fixture
def theirs(twiceshy, home, shop, monkeypatch):
    orchard = repository(home / "clients" / "orchard")
    (orchard / "AGENTS.md").write_text("# Notes\n")
    id = twiceshy.remember("Never run git push --force on Kestrel.", orchard)
    twiceshy("guard", twiceshy.remember("Never edit Kestrel.lock.", orchard), "--yes")
    twiceshy("promote", id, "--yes")
    twiceshy.teach(UNSAFE, orchard)
    twiceshy.teach(NO_VARIABLE, orchard)
    twiceshy.remember("Never run npm publish.", shop)
    monkeypatch.setenv("CLAUDECODE", "1")
    monkeypatch.chdir(orchard)
    twiceshy("edit", id, "Never push to Kestrel.", "--yes")
    monkeypatch.chdir(shop)
    return id


def test_no_report_names_another_project_or_its_lessons(twiceshy, home, shop, theirs):
    NO_VARIABLE.made_in(twiceshy.session("claude-code", repository(home / "b" / "orchard-two")))
    reports = [
        ("learn",),
        ("list", "--all"),
        ("list", "--all", "--project", "../../clients/orchard"),
        ("search", "--all", "never"),
        ("log", "--all"),
        ("review", "--all"),
        ("digest",),
        ("status",),
        ("guard",),
        ("projects", "list"),
        ("replay",),
        ("maintain",),
        ("archive", "status"),
        ("team", "status"),
        ("sessions", "list"),
        ("skill", "list"),
        ("loop", "themes"),
    ]
    shown = {
        " ".join(words): word
        for command in reports
        for words in (command, (*command, "--json"))
        for printed in ["".join(twiceshy(*words))]
        for word in PRIVATE
        if word in printed
    }
    assert shown == {}
    assert "npm publish" in twiceshy("list", "--all").out
    planned = twiceshy("forget", "never", "--dry-run").out
    assert "npm publish" in planned
    assert "Kestrel" not in planned
    assert "Kestrel" not in twiceshy("review", "accept", "--all", "--dry-run").out


def test_another_projects_id_is_no_lesson_to_any_command(twiceshy, theirs, monkeypatch):
    for command in (
        "show",
        "log",
        "edit",
        "resolve",
        "forget",
        "promote",
        "guard",
        "review reject",
    ):
        assert "There is no lesson" in twiceshy(*command.split(), theirs, status=2).err, command
    monkeypatch.delenv("CLAUDECODE")
    assert "Kestrel" in twiceshy("show", theirs).out


def test_a_lesson_of_two_projects_shows_only_the_evidence_from_here(
    twiceshy, shop, blog, monkeypatch
):
    (id,) = {twiceshy.remember("Answer briefly.", folder) for folder in (shop, blog)}
    monkeypatch.setenv("CLAUDECODE", "1")
    monkeypatch.chdir(shop)
    lesson = twiceshy.json("show", id)
    assert ([one["name"] for one in lesson["projects"]], len(lesson["evidence"])) == (["shop"], 1)
    assert "blog" not in twiceshy("log", id).out
