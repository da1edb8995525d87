"""`init` and `uninstall`."""

import json

import pytest

from tests.support.agent import Agent
from tests.support.mistakes import NO_RUNNER, WRONG_FLAG
from tests.support.product import files_under
from twiceshy.engine.home import Home
from twiceshy.hosts import HOSTS
from twiceshy.setup import launcher

THEIRS = b'{\r\n\t"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}\r\n}'


@pytest.fixture
def settings(home):
    """Both hosts' settings files, each with a hook of the user's."""
    files = [home / ".claude/settings.json", home / ".codex/hooks.json"]
    for file in files:
        file.parent.mkdir()
        file.write_bytes(THEIRS)
    return files


def installed(twiceshy):
    return [host["name"] for host in twiceshy.json("status")["hosts"] if host["installed"]]


def test_init_installs_learns_and_says_what_is_left_to_do(twiceshy, home, settings, shop):
    NO_RUNNER.made_in(twiceshy.session("claude-code", shop))
    WRONG_FLAG.made_in(twiceshy.session("codex", shop))
    out = twiceshy("init", "--yes").out
    for expected in ("~/.claude/settings.json", NO_RUNNER.change, WRONG_FLAG.change, "trust"):
        assert expected in out
    assert installed(twiceshy) == ["claude-code", "codex"]
    assert not (home / ".codex/config.toml").exists()  # where Codex keeps its trust
    assert WRONG_FLAG.change in Agent(twiceshy, "claude-code", shop).brief()


def test_init_touches_only_the_hosts_that_are_there(twiceshy, home):
    (home / ".codex").mkdir()
    twiceshy("init", "--yes")
    assert installed(twiceshy) == ["codex"]
    assert not (home / ".claude").exists()


def test_init_can_be_kept_to_one_host_and_its_history(twiceshy, settings, shop):
    NO_RUNNER.made_in(twiceshy.session("claude-code", shop))
    twiceshy("init", "--host", "codex", "--yes")
    assert (installed(twiceshy), twiceshy.lessons()) == (["codex"], [])


def test_init_with_no_agent_says_so_and_writes_nothing(twiceshy, home, monkeypatch):
    monkeypatch.setenv("PATH", str(home))
    before = files_under(home)
    assert "No agent was found" in twiceshy("init", "--yes").out
    assert files_under(home) == before


def test_a_dry_run_shows_the_change_and_writes_nothing(twiceshy, home, settings):
    before = files_under(home)
    assert "codex SessionStart || true" in twiceshy("init", "--dry-run").out
    assert files_under(home) == before
    twiceshy.install()
    before = files_under(home)
    assert "codex SessionStart || true" in twiceshy("uninstall", "--dry-run").out
    assert files_under(home) == before


def test_with_no_terminal_to_ask_in_nothing_changes_without_yes(twiceshy, home, settings):
    before = files_under(home)
    assert "--yes" in twiceshy("init", status=2).err
    assert files_under(home) == before
    twiceshy.install()
    assert "--yes" in twiceshy("uninstall", status=2).err
    assert len(installed(twiceshy)) == 2


def test_init_twice_changes_nothing(twiceshy, settings, shop):
    NO_RUNNER.made_in(twiceshy.session("codex", shop))
    twiceshy("init", "--yes")
    files = [*settings, launcher.path(Home.find()), Home.find().index_file]
    before = [(file.read_bytes(), file.stat().st_ino) for file in files], twiceshy.lessons()
    assert "already" in twiceshy("init").out
    assert ([(f.read_bytes(), f.stat().st_ino) for f in files], twiceshy.lessons()) == before


def test_another_interpreter_changes_the_launcher_but_not_what_codex_trusted(
    twiceshy, settings, monkeypatch
):
    twiceshy.install()
    trusted = settings[1].read_bytes()
    monkeypatch.setattr("sys.executable", "/opt/newer/python")
    twiceshy.install()
    assert "/opt/newer/python" in launcher.path(Home.find()).read_text()
    assert settings[1].read_bytes() == trusted


def test_settings_that_do_not_parse_are_left_alone_and_the_other_host_is_served(twiceshy, settings):
    settings[0].write_text('{\n"model": oops}')
    assert f"{settings[0]}, line 2" in twiceshy("init", "--yes", status=1).err
    assert settings[0].read_text() == '{\n"model": oops}'
    assert installed(twiceshy) == ["codex"]


def test_init_says_when_the_host_will_run_no_hook(twiceshy, settings):
    settings[0].write_text('{"disableAllHooks": true}')
    assert "disableAllHooks" in twiceshy("init", "--yes").out


def test_uninstall_restores_the_settings_byte_for_byte_and_keeps_the_lessons(
    twiceshy, settings, shop
):
    twiceshy.install()
    id = twiceshy.teach(NO_RUNNER, shop)
    twiceshy("uninstall", "--yes")
    assert [file.read_bytes() for file in settings] == [THEIRS, THEIRS]
    assert not launcher.path(Home.find()).exists()
    assert [lesson["id"] for lesson in twiceshy.lessons()] == [id]


def test_uninstall_removes_a_settings_file_that_init_made(twiceshy, home):
    twiceshy.install()
    twiceshy("uninstall", "--yes")
    assert files_under(home / ".claude") == files_under(home / ".codex") == {}


def test_uninstall_keeps_what_the_user_changed_since(twiceshy, settings):
    twiceshy.install()
    settings[0].write_text(json.dumps(json.loads(settings[0].read_text()) | {"model": "small"}))
    twiceshy("uninstall", "--yes")
    assert json.loads(settings[0].read_text()) == json.loads(THEIRS) | {"model": "small"}


def test_uninstalling_one_host_leaves_the_other_working(twiceshy, shop):
    twiceshy.install()
    id = twiceshy.teach(NO_RUNNER, shop)
    twiceshy("uninstall", "--host", "codex", "--yes")
    assert installed(twiceshy) == ["claude-code"]
    assert id in Agent(twiceshy, "claude-code", shop).makes(NO_RUNNER)


def test_uninstall_with_nothing_installed_says_so_and_writes_nothing(twiceshy, home, settings):
    before = files_under(home)
    assert "No twiceshy hooks" in twiceshy("uninstall").out
    assert files_under(home) == before


def test_with_every_host_nothing_is_said_over_and_over(twiceshy, home):
    every = [f"--host={name}" for name in HOSTS]
    assert twiceshy("init", *every, "--dry-run").out.count("+name: twiceshy") == 1
    twiceshy.install(*HOSTS)
    (said,) = twiceshy("init", *every, "--no-history").out.splitlines()
    assert all(host.title in said for host in HOSTS.values())
    (home / ".codex/hooks.json").write_text("{")
    assert "Codex," not in twiceshy("init", *every, "--no-history", status=1).out
