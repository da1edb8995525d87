import os

import pytest

from tests.support.product import repository
from twiceshy.core import git


def script(file, body):
    file.write_text(f"#!/bin/sh\n{body}\n")
    file.chmod(0o755)


def test_a_repositorys_programs_run_only_when_asked_for(home):
    shop = repository(home / "shop")
    script(shop / ".git/hooks/pre-commit", f"touch {home}/hook")
    script(home / "monitor", f"touch {home}/monitored")
    git.run(shop, "config", "core.fsmonitor", str(home / "monitor"))
    git.run(shop, "status")
    git.run(shop, "commit", "--allow-empty", "-m", "One")
    assert not (home / "hook").exists()
    git.run(shop, "commit", "--allow-empty", "-m", "Two", hooks=True)
    assert (home / "hook").exists()
    assert not (home / "monitored").exists()


def test_the_callers_repository_and_keys_do_not_reach_git(home, monkeypatch):
    shop, blog = repository(home / "shop"), repository(home / "blog")
    monkeypatch.setenv("GIT_DIR", str(blog / ".git"))
    monkeypatch.setenv("OPENAI_API_KEY", "hush")
    assert git.run(shop, "rev-parse", "--absolute-git-dir").strip() == str(shop / ".git")
    git.run(shop, "config", "alias.env", "!env")
    assert "hush" not in git.run(shop, "env")


def test_a_failure_gives_gits_words_without_credentials(home):
    shop = repository(home / "shop")
    git.run(shop, "config", "alias.no", "!echo no https://me:hush@example.com/x >&2; exit 3")
    with pytest.raises(git.GitError, match=r"`git no` failed .* https://example.com/x") as failed:
        git.run(shop, "no")
    assert failed.value.status == 3
    assert git.ask(shop, "no") is None


def test_a_command_that_hangs_is_stopped(home):
    shop = repository(home / "shop")
    git.run(shop, "config", "alias.wait", "!sleep 600")
    with pytest.raises(git.GitError, match="was stopped"):
        git.run(shop, "wait", seconds=0.2)


def test_a_missing_git_is_named(home, monkeypatch):
    monkeypatch.setenv("PATH", os.devnull)
    with pytest.raises(git.GitError, match="Install it"):
        git.run(home, "status")
