"""The loop's own git clone.

Its working files always match the default branch; commits are built without touching them.
"""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from twiceshy.core import git
from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import tr
from twiceshy.features.loop.origin import Origin

PREFIX = "twiceshy/"  # of the branches that the loop pushes
_BASE = "refs/loop/base"
_PUSHED = "refs/loop/pushed/"
_NOBODY = {"NAME": "twiceshy", "EMAIL": "twiceshy@localhost"}


class Clone:
    """The loop's clone of the skills repository. The caller holds the loop's lock."""

    def __init__(self, data_folder: Path, origin: Origin) -> None:
        self.origin = origin
        name = hashlib.sha256(os.fsencode(origin.shown)).hexdigest()[:12]
        self.folder = data_folder / "loop" / name
        self.default_branch = self.base = ""
        self.branches: dict[str, str] = {}  # our branches on the remote, each with its commit
        self.files: dict[str, str] = {}  # the default branch's regular files, each with its mode

    def fetch(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        self.default_branch = default_branch(self.origin, self.folder)
        try:
            self._update()
        except git.GitError as error:
            if error.status is None:
                raise
            # A power cut can leave a lock or half an object, and nothing here is the only copy.
            shutil.rmtree(self.folder)
            self.folder.mkdir()
            self._update()

    def _update(self) -> None:
        if not (self.folder / ".git" / "config").is_file():
            self._git("init", "--quiet", "--template=")
            for key in ("core.symlinks", "core.autocrlf", "gc.autoDetach"):
                self._git("config", key, "false")
        wanted = (f"+refs/heads/{self.default_branch}:{_BASE}", f"+refs/heads/{PREFIX}*:{_PUSHED}*")
        address = self.origin.address
        _remote(self.origin, self.folder, "fetch", "-q", "--no-tags", "-p", "--", address, *wanted)
        listed = self._git("for-each-ref", "--format=%(refname) %(objectname)", "refs/loop")
        refs = dict(line.split() for line in listed.splitlines())
        self.base = refs.pop(_BASE)
        self.branches = {PREFIX + ref.removeprefix(_PUSHED): at for ref, at in refs.items()}
        self._git("checkout", "--quiet", "--force", "--detach", self.base)
        entries = (one.partition("\t") for one in self._git("ls-tree", "-rz", "HEAD").split("\0"))
        self.files = {path: about[:6] for about, _, path in entries if about.startswith("100")}

    def read(self, path: str, commit: str = "") -> bytes | None:
        text = git.ask(self.folder, "cat-file", "blob", f"{commit or self.base}:{path}")
        return None if text is None else os.fsencode(text)

    def has(self, word: str) -> bool:
        """Return whether the word is in the default branch's paths or contents, ignoring case.

        An ASCII word must match as a whole word.
        """
        if any(word.lower() == part for path in self.files for part in path.lower().split("/")):
            return True
        whole = ["-w"] if word.isascii() else []
        try:
            git.run(self.folder, "grep", "-qIiF", *whole, "-f", "-", self.base, given=word.encode())
        except git.GitError:
            return False
        return True

    def is_merged(self, commit: str) -> bool:
        return git.ask(self.folder, "merge-base", "--is-ancestor", commit, self.base) is not None

    def message(self, commit: str) -> str:
        return os.fsencode(self._git("log", "-1", "--format=%B", commit)).decode(errors="replace")

    def conflicts(self, path: str, data: bytes, branch: str) -> bool:
        """Would this content for a file conflict with what the branch does to it?"""
        commit = self.branches[branch]
        fork = (git.ask(self.folder, "merge-base", commit, self.base) or "").strip()
        before, theirs = self.read(path, fork), self.read(path, commit)
        if before == theirs:
            return False
        with tempfile.TemporaryDirectory(dir=self.folder / ".git") as scratch:
            files = [Path(scratch, name) for name in "abc"]
            for file, content in zip(files, (data, before, theirs), strict=True):
                file.write_bytes(content or b"")
            return git.ask(self.folder, "merge-file", "-p", *map(str, files)) is None

    def push(self, branch: str, files: Mapping[str, bytes], message: str) -> None:
        """Push the files to `branch` as one commit on top of the default branch. Never forces."""
        try:
            commit = self._commit(files, message)
            target = f"{commit}:refs/heads/{branch}"
            _remote(self.origin, self.folder, "push", "-q", "--", self.origin.address, target)
        except git.GitError:
            git.ask(self.folder, "prune")  # or unpushed text would stay here after `forget`
            raise
        self.branches[branch] = commit

    def _commit(self, files: Mapping[str, bytes], message: str) -> str:
        with tempfile.TemporaryDirectory(dir=self.folder / ".git") as scratch:
            variables = {"GIT_INDEX_FILE": str(Path(scratch, "index"))}
            if not git.ask(self.folder, "config", "user.email"):  # git would name this machine
                for role in ("AUTHOR", "COMMITTER"):
                    variables |= {f"GIT_{role}_{key}": value for key, value in _NOBODY.items()}

            def do(*arguments: str, given: bytes = b"") -> str:
                return git.run(self.folder, *arguments, given=given, variables=variables).strip()

            do("read-tree", self.base)
            for path, data in files.items():
                blob = do("hash-object", "-w", "--no-filters", "--stdin", given=data)
                mode = self.files.get(path, "100644")
                do("update-index", "--add", "--cacheinfo", mode, blob, path)
            return do("commit-tree", do("write-tree"), "-p", self.base, given=message.encode())

    def _git(self, *arguments: str) -> str:
        return git.run(self.folder, *arguments)


def default_branch(origin: Origin, folder: Path) -> str:
    listed = _remote(origin, folder, "ls-remote", "--symref", "--", origin.address, "HEAD").split()
    if listed[:1] != ["ref:"]:
        raise TwiceshyError(
            tr(
                f"{origin.shown} has no default branch. Push a first commit to it.",
                f"{origin.shown} 还没有默认分支。请先向它推送一个提交。",
            )
        )
    return listed[1].removeprefix("refs/heads/")


def _remote(origin: Origin, folder: Path, *arguments: str) -> str:
    try:
        return git.run(folder, *arguments, seconds=git.NETWORK_SECONDS)
    except git.GitError as error:
        advice = tr(
            f"Check loop.repo, and that git can reach and push to {origin.shown} "
            "without asking for a password.",
            f"请检查 loop.repo，并确认 git 无需输入密码就能访问和推送到 {origin.shown}。",
        )
        raise git.GitError(f"{error}\n{advice}", error.status, error.said) from None
