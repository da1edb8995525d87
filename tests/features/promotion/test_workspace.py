"""Promotion in an OpenClaw workspace, where each subject has its file."""

import json

import pytest

from tests.support.product import git, repository
from tests.support.promoting import OLD_FLAG, holding, lay_out, upkeep

PERSONAL = "Always reply to me in Chinese."


@pytest.fixture(autouse=True)
def workspace(twiceshy, home, monkeypatch):
    folder = repository(home / ".openclaw/workspace")
    lay_out(folder, {"AGENTS.md": "# Work\n", "SOUL.md": "# Soul\n", "TOOLS.md": "# Tools\n"})
    twiceshy.install("openclaw", "claude-code", "codex")
    monkeypatch.chdir(folder)
    return folder


def promoted(twiceshy, folder, rule, *options):
    id = twiceshy.remember(rule, folder, *options)
    return id, " ".join(twiceshy("promote", id, "--yes").out.split())


def configure(workspace, **keys):
    (workspace.parent / "openclaw.json").write_text(json.dumps(keys))


@pytest.mark.parametrize(
    ("rule", "file"),
    [
        (PERSONAL, "SOUL.md"),
        ("Never apologise; be concise.", "SOUL.md"),
        ("Always answer briefly.", "SOUL.md"),
        ("以后回答简洁一点，不要道歉。", "SOUL.md"),
        ("Always run the tests before a commit.", "AGENTS.md"),
        ("No emoji in commit messages.", "AGENTS.md"),
        ("提交之前必须先跑测试。", "AGENTS.md"),
        ("The staging database is on port 5433.", "MEMORY.md"),
        ("测试环境的数据库是 PostgreSQL 16。", "MEMORY.md"),
    ],
)
def test_each_subject_has_its_file(twiceshy, workspace, rule, file):
    id, _ = promoted(twiceshy, workspace, rule)
    upkeep()
    assert holding(workspace, id) == [file]
    twiceshy("review", "reject", id, "--yes")
    assert holding(workspace, id) == []


@pytest.mark.parametrize(
    ("version", "file"),
    [
        ("2026.7.1-2", "TOOLS.md"),
        ("2026.8.1", "AGENTS.md"),
        ("2026.10.1", "AGENTS.md"),
        (None, "AGENTS.md"),
    ],
)
def test_a_tool_trap_goes_to_tools_only_where_that_is_loaded(twiceshy, workspace, version, file):
    configure(workspace, meta={"lastTouchedVersion": version})
    id = twiceshy.teach(OLD_FLAG, workspace)
    twiceshy("promote", id, "--yes")
    assert holding(workspace, id) == [file]


def test_a_lesson_for_every_project_goes_to_the_workspace_too(twiceshy, workspace, shop, home):
    id, _ = promoted(twiceshy, shop, PERSONAL, "--scope", "global")
    upkeep()
    files = [".claude/rules/twiceshy.md", ".codex/AGENTS.md", ".openclaw/workspace/SOUL.md"]
    assert holding(home, id) == files


def test_another_projects_lesson_stays_out_of_the_workspace(twiceshy, workspace, shop):
    id, out = promoted(twiceshy, shop, "Prices are whole cents.")
    assert holding(workspace, id) == []
    assert "For OpenClaw it stays in the brief" in out


def test_a_workspace_with_a_remote_gets_nothing_personal(twiceshy, workspace):
    git(workspace, "remote", "add", "origin", "https://example.com/me/claw.git")
    id, out = promoted(twiceshy, workspace, PERSONAL)
    assert holding(workspace, id) == []
    assert "it is personal" in out


def test_no_file_is_taken_past_what_openclaw_reads(twiceshy, workspace):
    lay_out(workspace, {"SOUL.md": "静。\n" * 6660})
    id, out = promoted(twiceshy, workspace, PERSONAL)
    assert holding(workspace, id) == []
    assert "20,000 characters" in out


def test_the_main_agents_workspace_is_used_but_never_made(twiceshy, workspace, shop, home):
    entries = {"coder": {}, "main": {"workspace": "~/助手"}}
    configure(workspace, agents={"entries": entries})
    id, _ = promoted(twiceshy, shop, PERSONAL, "--scope", "global")
    assert not (home / "助手").exists()
    (home / "助手").mkdir()
    twiceshy("promote", id, "--yes")
    assert holding(home / "助手", id) == ["SOUL.md"]
