"""`install.sh` with real installers, on a stand-in package that needs no download."""

import json
import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import powershell

pytestmark = pytest.mark.slow

ROOT = Path(__file__).resolve().parents[1]
UV = shutil.which("uv", path=Path(sys.executable).parent) or shutil.which("uv")
PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
BACKEND = r"""
import zipfile

def build_wheel(folder, config_settings=None, metadata_directory=None):
    name, info = "twiceshy-0-py3-none-any.whl", "twiceshy-0.dist-info"
    with zipfile.ZipFile(f"{folder}/{name}", "w") as wheel:
        wheel.write("twiceshy.py")
        wheel.writestr("never_imported.py", "")
        wheel.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\nName: twiceshy\nVersion: 0\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{info}/entry_points.txt", "[console_scripts]\ntwiceshy = twiceshy:main\n")
        wheel.writestr(f"{info}/RECORD", "")
    return name
"""
PROGRAM = """
import json, os, sys

def main():
    if sys.argv[1] == "status":
        present = os.path.isdir(os.path.expanduser("~/.codex"))
        print(json.dumps({"hosts": [{"name": "codex", "present": present}]}))
    else:
        print("old", json.dumps(sys.argv[1:]))
    return 2 if "--wrong" in sys.argv else 0
"""


@pytest.fixture
def checkout(home):
    folder = home / "my clone [2]"
    shutil.copytree(ROOT / "scripts", folder / "scripts")
    shutil.copy(ROOT / "install.sh", folder)
    for name, text in {"pyproject.toml": PYPROJECT, "backend.py": BACKEND}.items():
        (folder / name).write_text(text)
    (folder / "twiceshy.py").write_text(PROGRAM)
    return folder


@pytest.fixture
def tools(tmp_path):
    """The whole PATH, so that each test decides whether there is a Python or a uv."""
    folder = tmp_path / "tools"
    folder.mkdir()
    for name in ("sh", "dirname", "ln", "ls", "mkdir", "readlink", "realpath", "rm"):
        (folder / name).symlink_to(shutil.which(name))
    (folder / "python3").write_text("#!/bin/sh\nexit 1\n")
    (folder / "python3").chmod(0o755)
    (folder / "python3.12").symlink_to(Path(sys.executable).resolve())
    return folder


@pytest.fixture
def install(checkout, tools):
    def install(*arguments, stdin=subprocess.DEVNULL, path=""):
        env = os.environ | {"PATH": f"{path}{tools}", "PIP_NO_INDEX": "1", "UV_OFFLINE": "1"}
        argv = [checkout / "install.sh", *arguments]
        return subprocess.run(argv, env=env, stdin=stdin, capture_output=True, text=True)

    return install


@pytest.fixture
def uv(tools):
    if not UV:
        pytest.skip("uv is not installed; scripts/test installs it")
    (tools / "uv").symlink_to(UV)


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_it_installs_a_copy_and_upgrades_it(home, checkout, install, installer, request):
    if installer == "uv":
        request.getfixturevalue("uv")
    first = install("--host", "two words")
    assert first.returncode == 0, first.stderr
    assert 'old ["init", "--host", "two words", "--yes"]\nold ["demo"]\n' in first.stdout
    assert 'export PATH="$HOME/.local/bin:$PATH"' in first.stdout
    environment = home / ".local/lib/twiceshy"
    assert (
        next(environment.rglob("twiceshy-0.dist-info/INSTALLER")).read_text().strip() == installer
    )
    assert list(environment.rglob("never_imported.*.pyc"))
    assert not (home / ".local/share/twiceshy").exists()

    (checkout / "twiceshy.py").write_text(PROGRAM.replace("old", "newer"))
    assert subprocess.check_output([home / ".local/bin/twiceshy", "list"]) == b'old ["list"]\n'
    (home / ".codex").mkdir()
    keyboard, terminal = pty.openpty()
    second = install(stdin=terminal, path=f"{home}/.local/bin:")
    os.close(keyboard)
    os.close(terminal)
    assert (second.returncode, second.stdout.splitlines()[1:]) == (0, ['newer ["init"]'])


@pytest.mark.usefixtures("uv")
def test_a_strangers_program_is_left_alone(home, install):
    theirs = home / ".local/bin/twiceshy"
    theirs.parent.mkdir(parents=True)
    theirs.write_text("theirs")
    done = install()
    assert (done.returncode, theirs.read_text()) == (0, "theirs")
    assert f"Run twiceshy as {home}/.local/lib/twiceshy/bin/twiceshy" in done.stdout


@pytest.mark.usefixtures("uv")
def test_a_failed_upgrade_keeps_the_old_copy_and_a_lost_python_is_replaced(home, checkout, install):
    assert install("--wrong").returncode == 2
    (checkout / "backend.py").write_text("raise SystemExit('no')")
    assert "could not be installed" in install().stderr
    assert json.loads(subprocess.check_output([home / ".local/bin/twiceshy", "status"]))
    (checkout / "backend.py").write_text(BACKEND)
    (home / ".local/lib/twiceshy/bin/python").unlink()
    assert install().returncode == 0


def test_a_strangers_folder_is_left_alone(home, install):
    theirs = home / ".local/lib/twiceshy/notes"
    theirs.parent.mkdir(parents=True)
    theirs.touch()
    done = install()
    assert (done.returncode, theirs.exists()) == (1, True)
    assert "Move it away" in done.stderr


def test_without_a_new_enough_python_it_says_so_and_writes_nothing(home, tools, install):
    (tools / "python3.12").unlink()
    done = install()
    assert done.returncode == 1
    assert "needs Python 3.11 or newer" in done.stderr
    assert not (home / ".local").exists()


def test_without_venv_it_names_the_package(tools, install):
    (tools / "python3.12").unlink()
    (tools / "python3").write_text('#!/bin/sh\ncase $3 in *venv*) exit 1;; esac\necho "$0"\n')
    done = install()
    assert done.returncode == 1
    assert "python3-venv" in done.stderr


def test_the_powershell_installer_installs_and_hands_on_its_arguments(home, checkout):
    script = shutil.copy(ROOT / "install.ps1", checkout)

    def install(python):
        env = os.environ | {"PYTHON": python, "PIP_NO_INDEX": "1"}
        argv = powershell.command("-File", script, "--host", "two words")
        return subprocess.run(argv, env=env, input="", capture_output=True, text=True)

    assert powershell.newer_syntax(Path(script).read_text("ascii")) == []
    refused = install("false")
    assert (refused.returncode, "needs Python 3.11" in refused.stderr) == (1, True)
    done = install(sys.executable)
    assert (done.returncode, done.stderr) == (0, "")
    assert 'old ["init", "--host", "two words", "--yes"]' in done.stdout
    assert subprocess.check_output([home / ".local/bin/twiceshy", "x"]) == b'old ["x"]\n'


def test_the_smoke_script_passes():
    done = subprocess.run([sys.executable, ROOT / "scripts/smoke.py"], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
