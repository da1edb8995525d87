"""A repository of skills with a bare remote, and a GitHub in front of it."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import github_api, rig
from tests.support.product import git, repository

# Looked up on import, because each test runs with a cleared environment.
GH = shutil.which("gh", path=rig.PROGRAMS.parent / ".gh/bin") or shutil.which("gh")
IN_CI = bool(os.environ.get("CI"))
URL = f"https://{github_api.HOST}/acme/skills.git"
RULE = "Always run the migrations before you deploy."
DEPLOY = """---
name: deploy
description: Deploys the shop. Use when asked to deploy or release.
---
# Deploy

## Procedure

1. Build the image.
2. Deploy it to staging, then to production.
"""
FILE = "skills/deploy/SKILL.md"


def printed(folder, *arguments):
    return subprocess.check_output(["git", "-C", folder, *arguments]).decode()


def bare_remote(folder):
    checkout, remote = repository(folder / "skills"), folder / "remote.git"
    (checkout / FILE).parent.mkdir(parents=True)
    (checkout / FILE).write_text(DEPLOY)
    git(checkout, "add", ".")
    git(checkout, "commit", "-m", "Add deploy")
    git(folder, "clone", "--bare", checkout, remote)
    git(checkout, "remote", "add", "origin", remote)
    return remote


class Skills:
    """`checkout` is the user's. Changes to the remote come from `phone`, another clone."""

    def __init__(self, home, twiceshy, project):
        self.twiceshy, self.project = twiceshy, project
        self.remote, self.checkout, self.phone = bare_remote(home), home / "skills", home / "phone"
        git(home, "clone", self.remote, self.phone)
        self.installed = home / ".claude" / "skills"
        self.installed.parent.mkdir(exist_ok=True)
        self._notices, notify = home / "notices", home / "notify me"
        notify.write_text(f'#!/bin/sh\nprintf "%s %s\\n" "$#" "$1" >>"{self._notices}"\n')
        notify.chmod(0o755)
        self.set(repo=self.checkout, notify_command=shlex.quote(str(notify)))

    def set(self, **values):
        for key, value in values.items():
            self.twiceshy("config", "set", f"loop.{key}", value)

    def say(self, rule=RULE, days=(3, 1, 0), skill="deploy"):
        for day in days:
            session = self.twiceshy.session("claude-code", self.project, days_ago=day)
            session.person("Please carry on with the next task.")
            if skill:
                session.uses("Skill", {"skill": skill})
            session.agent().person(rule).agent("Understood.")

    def commit(self, files):
        """None deletes a file."""
        for name, content in files.items():
            file = self.phone / name
            file.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                file.unlink()
            else:
                file.write_bytes(content if isinstance(content, bytes) else content.encode())
        git(self.phone, "add", "-A")
        git(self.phone, "commit", "-m", "Change the skills")
        git(self.phone, "push", "origin", "main")

    def merge(self, branch):
        """Squashed, and with the branch deleted, as from GitHub's app."""
        git(self.phone, "fetch")
        git(self.phone, "merge", "--squash", f"origin/{branch}")
        self.commit({})
        self.delete(branch)

    def delete(self, branch):
        git(self.remote, "branch", "-D", branch)

    def refuse_pushes(self, refuses=True):
        hook = self.remote / "hooks" / "pre-receive"
        hook.parent.mkdir(exist_ok=True)
        hook.write_text(f"#!/bin/sh\nexit {int(refuses)}\n")
        hook.chmod(0o755)

    def branches(self):
        names = printed(self.remote, "branch", "--format=%(refname:short)").split()
        return [name for name in names if name != "main"]

    def added(self, branch):
        lines = printed(self.remote, "diff", f"main...{branch}").splitlines()
        return [line[1:] for line in lines if line[:1] == "+" and line[:3] != "+++" and line[1:]]

    def notices(self):
        lines = self._notices.read_text("utf-8").splitlines() if self._notices.exists() else []
        assert all(line.startswith("1 twiceshy") for line in lines), lines  # one argument each
        return [line[2:] for line in lines]

    def themes(self):
        return {one["text"]: one for one in self.twiceshy.json("loop", "themes")}


class GitHub:
    def __init__(self, home, skills):
        self._file, self._skills = home / "github.json", skills
        self._file.write_text("{}")
        self.set(remote=str(skills.remote), private=True, refuses=False, pulls=[])
        self.hosts_file = home / ".config" / "gh" / "hosts.yml"
        self.hosts_file.parent.mkdir(parents=True)
        self.hosts_file.write_text(f"{github_api.HOST}:\n  user: dev\n  oauth_token: stand-in\n")
        command = rig.in_namespace(
            sys.executable, "-I", "-S", github_api.__file__, str(self._file), GH
        )
        (home / "gh").write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
        (home / "gh").chmod(0o755)
        git(home, "config", "--global", f"url.{skills.remote}.insteadOf", URL)
        git(skills.checkout, "remote", "set-url", "origin", URL)

    def set(self, **values):
        self._file.write_text(json.dumps(json.loads(self._file.read_bytes()) | values))

    @property
    def pulls(self):
        return json.loads(self._file.read_bytes())["pulls"]

    def end(self, number, state):
        pulls = self.pulls
        pulls[number - 1]["state"] = state
        self.set(pulls=pulls)
        if state == "MERGED":
            self._skills.merge(pulls[number - 1]["headRefName"])


@pytest.fixture
def skills(home, twiceshy, shop):
    return Skills(home, twiceshy, shop)


@pytest.fixture
def github(home, skills):
    missing = None if GH else "gh is not installed; scripts/install-hosts fetches it"
    if missing := missing or rig.why_no_namespace():
        (pytest.fail if IN_CI else pytest.skip)(missing)
    return GitHub(Path(home), skills)
