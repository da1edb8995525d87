"""The separate team repository. What is shared waits in an outbox until it is sent.

Each attempt puts the outbox on top of the newest commit, so there is never anything to merge.
"""

import os
import random
import shutil
import time
from pathlib import Path

from twiceshy.core import git
from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import tr
from twiceshy.features.team.folder import digest
from twiceshy.files import disk

ATTEMPTS = 8
_FIRST_BRANCH = "refs/heads/main"
_OVERTAKEN = (
    "fetch first",
    "non-fast-forward",
    "cannot lock ref",
    "failed to update ref",
    "exists",
)


class Repository:
    def __init__(self, data_folder: Path, address: str) -> None:
        self.address = os.path.expanduser(address)
        self.outbox = data_folder / "team" / "outbox"  # it outlasts a mistyped address
        self.copy = data_folder / "team" / "copies" / digest(address)

    def unsent(self) -> list[Path]:
        """Return the files in the outbox, without hidden ones such as the editor's drafts."""
        return sorted(f for f in self.outbox.rglob("[!.]*") if f.is_file())

    def sync(self, sending: list[Path]) -> None:
        """Fetch, and send these files of the outbox."""
        self.copy.mkdir(parents=True, exist_ok=True)
        for earlier in {*self.copy.parent.iterdir()} - {self.copy}:
            shutil.rmtree(earlier, ignore_errors=True)
        # The caller holds the team lock, so any git lock file was left by a killed process.
        for lock in (self.copy / ".git").rglob("*.lock"):
            lock.unlink()
        self._git("init", "--quiet", "--template=")
        self._git("config", "core.symlinks", "false")
        for attempt in range(ATTEMPTS):
            branch, base = self._fetch()
            self._check_out(base)
            commit = self._commit(base, sending) if sending else base
            if commit == base or self._pushed(commit, branch):
                self._check_out(commit)
                for file in sending:
                    file.unlink(missing_ok=True)
                    disk.remove_if_empty(file.parents[: len(file.relative_to(self.outbox).parents)])
                return
            time.sleep(random.uniform(0, 0.1 * (attempt + 1)))
        raise TwiceshyError(
            tr(
                "Others kept pushing first, so nothing was sent. Run `twiceshy team sync` again.",
                "其他人总是抢先推送，所以没有发送任何内容。请再运行一次 `twiceshy team sync`。",
            )
        )

    def _fetch(self) -> tuple[str, str]:
        """Fetch the default branch. Return its name and its commit, which is "" if it has none."""
        listed = self._remote("ls-remote", "--symref", "--", self.address, "HEAD", _FIRST_BRANCH)
        if not listed:
            return _FIRST_BRANCH, ""
        branch = listed.split()[1] if listed.startswith("ref: ") else _FIRST_BRANCH
        self._remote("fetch", "--quiet", "--no-tags", "--", self.address, f"+{branch}:refs/team")
        return branch, self._git("rev-parse", "refs/team")

    def _check_out(self, commit: str) -> None:
        self._git("read-tree", "--reset", "-u", commit or self._git("mktree"))

    def _commit(self, base: str, files: list[Path]) -> str:
        index = {"GIT_INDEX_FILE": str(self.copy / ".git" / "outgoing")}
        git.run(self.copy, "read-tree", base or "--empty", variables=index)
        for file in files:
            blob = self._git("hash-object", "-w", "--no-filters", "--", str(file))
            entry = f"100644,{blob},{file.relative_to(self.outbox).as_posix()}"
            git.run(self.copy, "update-index", "--add", "--cacheinfo", entry, variables=index)
        tree = git.run(self.copy, "write-tree", variables=index).strip()
        if base and tree == self._git("rev-parse", f"{base}^{{tree}}"):
            return base
        parent = ("-p", base) if base else ()
        return self._git("commit-tree", tree, *parent, "-m", "Update the shared lessons")

    def _pushed(self, commit: str, branch: str) -> bool:
        try:
            self._remote("push", "--quiet", "--", self.address, f"{commit}:{branch}")
        except git.GitError as error:
            if not any(words in error.said for words in _OVERTAKEN):
                raise
            return False
        return True

    def _git(self, *arguments: str) -> str:
        return git.run(self.copy, *arguments).strip()

    def _remote(self, *arguments: str) -> str:
        try:
            return git.run(self.copy, *arguments, seconds=git.NETWORK_SECONDS).strip()
        except git.GitError as error:
            advice = tr(
                f"Check `team.repository`, and that git can reach and push to {self.address} "
                "without asking for a password. What you shared still waits to be sent.",
                f"请检查 `team.repository`，并确认 git 无需输入密码就能访问和推送到 "
                f"{self.address}。你分享的内容仍在等待发送。",
            )
            raise git.GitError(f"{error}\n{advice}", error.status, error.said) from None
