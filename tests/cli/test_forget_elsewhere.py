"""`forget`, where a lesson's words went into a skill, a proposal, the loop or the pipeline."""

from pathlib import Path

import pytest

from tests.support.keeping import backups_by_hand, holders
from tests.support.loop import RULE, skills
from tests.support.pipeline import LESSON, Pipeline
from tests.support.skills import learn_releases

__all__ = ["backups_by_hand", "skills"]
pytestmark = pytest.mark.usefixtures("backups_by_hand")


@pytest.fixture
def pitfall(twiceshy, shop, monkeypatch):
    """A lesson that stands in the generated skill shop-release."""
    monkeypatch.chdir(shop)
    learn_releases(twiceshy, shop)
    for _ in range(2):  # it used to work, so once could be an accident
        session = twiceshy.session("claude-code", shop)
        session.fails("twine check dist/*", "bash: twine: command not found", 127)
        twiceshy("learn", session.works("uv run twine check dist/*").file)
    twiceshy("skill", "extract", "--yes")
    return twiceshy.lessons()[0]["id"]


def test_a_pitfall_goes_in_the_words_that_it_was_written_in(twiceshy, home, pitfall):
    twiceshy("edit", pitfall, "Check the wheels inside the environment.")
    twiceshy("forget", pitfall, "--yes")
    assert holders("uv run", home / ".claude" / "skills") == []


def test_a_pitfall_goes_from_the_copies_that_were_shared(twiceshy, home, shop, pitfall):
    twiceshy("config", "set", "team.repository", home / "team.git")
    for to in ("project", "team"):
        twiceshy("team", "share", "shop-release", "--to", to, "--yes")
    assert holders("uv run", shop, twiceshy.data / "team") == ["SKILL.md"] * 2
    twiceshy("forget", pitfall, "--yes")
    assert holders("uv run", shop, twiceshy.data) == []


def test_a_pitfall_goes_from_the_file_that_a_split_moved_it_to(twiceshy, home, pitfall):
    (file,) = (Path(one["path"]) for one in twiceshy.json("skill", "list"))
    more = "".join(f"- Mind step {n}.\n" for n in range(600))
    file.write_text(file.read_text().replace("## Pitfalls\n\n", f"## Pitfalls\n\n{more}"))
    twiceshy("maintain")
    (split,) = (one["id"] for one in twiceshy.json("review") if one["action"] == "split skill")
    twiceshy("review", "accept", split)
    assert holders("uv run", file.parent) == ["pitfalls.md"]
    twiceshy("forget", pitfall, "--yes")
    assert holders("uv run", file.parent) == []


def test_text_that_only_a_proposal_holds_can_be_forgotten(twiceshy, monkeypatch):
    with monkeypatch.context() as agent:
        agent.setenv("CLAUDECODE", "1")
        twiceshy("config", "set", "llm.model", "marigold")
    twiceshy("forget", "marigold", "--yes")
    assert holders("marigold", twiceshy.data) == []


def test_the_branch_that_the_loop_pushed_is_named(twiceshy, skills):
    skills.say()
    twiceshy("loop", "run")
    (branch,) = skills.branches()
    assert branch in twiceshy("forget", skills.themes()[RULE]["lesson"], "--yes").out


def test_the_pipelines_records_are_named(twiceshy, shop, monkeypatch):
    monkeypatch.chdir(shop)
    Pipeline(twiceshy).reach("audit")
    (lesson,) = twiceshy.lessons()
    out, left = (
        twiceshy("forget", lesson["id"], "--yes").out,
        holders(LESSON.lower(), shop / "outputs"),
    )
    assert left
    assert all(name in out for name in left)


def test_the_path_of_an_edit_can_be_forgotten(twiceshy, shop):
    twiceshy.session("claude-code", shop).edits(shop / "daisy.txt")
    twiceshy("learn")
    twiceshy("forget", "daisy", "--yes")
    assert holders("daisy", twiceshy.data) == []
