"""Finding the repository that a removed worktree belonged to."""

import glob
import os
import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from twiceshy.core import git
from twiceshy.hook.project import tidy
from twiceshy.hook.system import read

MOST_NEIGHBOURS = 300
_SHARED_BRANCHES = ("main", "master", "trunk", "dev", "develop", "development", "HEAD")


def repository_of(folder: str, branch: str, known_tops: Iterable[str]) -> str:
    """The top of the one repository that lists the worktree, or has its name and its branch.

    `branch` is what the host recorded, if anything. Empty if there is no such repository.
    """
    path = Path(folder)
    near = (top for parent in path.parents[:3] for top in _repositories_in(parent))
    tops = sorted({os.path.realpath(top) for top in (*near, *known_tops)})
    tops = [top for top in tops if os.path.isdir(f"{top}/.git")]
    found = [top for top in tops if _lists(top, folder)]
    found = found or [top for top in tops if _fits(Path(top), path, branch)]
    return found[0] if len(found) == 1 else ""


def _repositories_in(parent: Path) -> list[str]:
    heads = glob.iglob(f"{glob.escape(str(parent))}/*/.git/HEAD") if parent.is_absolute() else ()
    return [head[: -len("/.git/HEAD")] for head in islice(heads, MOST_NEIGHBOURS)]


def _lists(top: str, folder: str) -> bool:
    """Git keeps this note of a worktree that was deleted, until it is pruned."""
    notes = glob.iglob(f"{glob.escape(top)}/.git/worktrees/*/gitdir")
    return any(tidy(read(note).strip()) == f"{tidy(folder)}/.git" for note in notes)


def _fits(top: Path, folder: Path, branch: str) -> bool:
    """As in `shop-refunds`, `shop.worktrees/refunds`, or `refunds` beside `shop`."""
    prefix = re.compile(rf"{re.escape(top.name)}(?:[-_.]+|$)")
    has_its_name = any(prefix.match(part) for part in folder.parts[-3:-1])
    suffix = prefix.sub("", folder.name, count=1) if prefix.match(folder.name) else folder.name
    has_its_name |= suffix not in ("", folder.name)
    if branch in _SHARED_BRANCHES or (not branch and suffix in _SHARED_BRANCHES):
        return False
    if not branch:
        return has_its_name and any(_is_named_for(suffix, one) for one in _branches(top))
    is_beside = folder.parent == top.parent and _is_named_for(folder.name, branch)
    return (has_its_name or is_beside) and branch in _branches(top)


def _is_named_for(name: str, branch: str) -> bool:
    return name in (branch.rpartition("/")[2], branch.replace("/", "-"))


def _branches(top: Path) -> set[str]:
    """Its own, its remotes', and those that were merged and then deleted."""
    refs = git.ask(top, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes") or ""
    names = re.findall(r"^refs/(?:heads|remotes/[^/]+)/(.+)", refs, re.MULTILINE)
    return {*names, *re.findall(r"\tmerge (\S+):", read(f"{top}/.git/logs/HEAD"))}
