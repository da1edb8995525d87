import os
import subprocess

import pytest

from tests.support import rig

IN_CI = bool(os.environ.get("CI"))


@pytest.fixture(scope="session")
def real_hosts():
    if missing := rig.what_is_missing():
        (pytest.fail if IN_CI else pytest.skip)(missing)


@pytest.fixture
def project(home):
    folder = home / "shop"
    subprocess.run(["git", "init", "-q", folder], check=True)
    subprocess.run(["git", "commit", "-qm", "Start", "--allow-empty"], cwd=folder, check=True)
    return folder


@pytest.fixture
def drive(real_hosts, home):
    """Run one turn of a real host. A step is a shell command, or one of those in `rig.model`.

    `run.read[n]` is what the model had read when it chose step n, counted from 1. A closing
    answer is added, so `run.read[len(steps) + 1]` follows the last command.
    """

    def drive(host, project, steps, *, env=None, prompt="Carry on.", resume=False, trust=True):
        steps = [{"shell": step} if isinstance(step, str) else step for step in steps]
        if not steps or "say" not in steps[-1]:
            steps.append({"say": "Done."})
        turn = {"steps": steps, "prompt": prompt, "resume": resume, "trust": trust}
        done = rig.ask("session", host=host, home=home, project=project, env=env or {}, **turn)
        read = {int(number): text for number, text in done["read"].items()}
        return rig.Run(read, done["stdout"], done["stderr"])

    return drive


@pytest.fixture
def codex_hooks(real_hosts, home, project):
    """Codex's own view of its hooks: `hooks` (each with `trustStatus`), `warnings`, `errors`."""
    return lambda: rig.ask("codex-hooks", home=home, project=project)
