"""An install part that is a whole file of ours: a skill, a plugin, or a file of hooks."""

import hashlib
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass, replace

from twiceshy.files.editor import Edit
from twiceshy.files.splices import Splice, between
from twiceshy.hosts.install_parts import InstallPart, InstallTarget, Part

_SEAL = "twiceshy sha256:"


@dataclass(frozen=True, kw_only=True)
class OwnFile(InstallPart):
    part = Part.PLUGIN
    text: Callable[[InstallTarget], str]
    # How a last line that seals the text opens and closes. The file itself then tells whether the
    # user has changed it, so a lost store does no harm. JSON has no room for one.
    comment: tuple[str, str] | None = None

    def is_theirs(self, edit: Edit) -> bool:
        found = edit.before.replace("\r\n", "\n")  # as git may leave it in a repository of dotfiles
        if not edit.existed or self.comment is None:
            return edit.existed and "twiceshy" not in found
        return found != self._sealed(found.rpartition(f"\n{self.comment[0]}{_SEAL}")[0])

    def plan_install(self, site: InstallTarget) -> Edit:
        edit = self._read(site)
        if self.is_theirs(edit):
            return edit
        return edit.then(
            between(edit.before, self._sealed(self.text(site.beside_those_in(edit.before))))
        )

    def plan_uninstall(self, site: InstallTarget, db: sqlite3.Connection | None) -> Edit:
        edit = self._read(site)
        if self.is_theirs(edit) or not edit.existed:
            return edit
        edit = self._unwound(db, edit)  # the journal knows which folders were made for it
        own = (edit.path.parent,) if edit.path.parent.name in ("twiceshy", "references") else ()
        emptied = edit.then([Splice(0, edit.after, "")])
        return replace(emptied, exists=False, our_folders=edit.our_folders or own)

    def _sealed(self, body: str) -> str:
        if self.comment is None:
            return body
        digest = hashlib.sha256(body.encode()).hexdigest()[:16]
        return f"{body}\n{self.comment[0]}{_SEAL}{digest}{self.comment[1]}\n"
