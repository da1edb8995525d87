"""Which repository a folder belongs to, found without running git."""

import sys

from twiceshy.hook.system import digest, exists, os, read

PERSONAL = "personal"  # the one scope of all work outside a repository

# Tools that keep a repository's worktrees side by side in `<this>/<repository>/<worktree>`.
_WORKTREE_HOMES = ("/conductor/workspaces/", "/.cursor/worktrees/", "/.superset/worktrees/")


def tidy(folder: str) -> str:
    """One spelling for a folder: forward slashes, and `/d/x` for `D:\\x` as Git Bash has it."""
    folder = folder.replace("\\", "/")
    if folder[1:2] == ":":
        folder = f"/{folder[0].lower()}{folder[2:]}"
    parts: list[str] = []
    for part in folder.split("/"):
        if part == ".." and parts and parts[-1] != "..":
            parts.pop()
        elif part not in ("", "."):
            parts.append(part)
    return ("/" if folder.startswith("/") else "") + "/".join(parts)


def native(folder: str) -> str:
    """Git Bash's `/d/x` as Windows itself can open it."""
    is_drive = folder[:1] == "/" and folder[1:2].isalpha() and folder[2:3] in ("", "/")
    return f"{folder[1].upper()}:/{folder[3:]}" if is_drive else folder


def lineage(folder: str) -> list[str]:
    """A folder, then each of its parents short of the root."""
    folders = []
    folder = folder[:4096].replace("\\", "/").rstrip("/")
    while folder:
        folders.append(folder)
        folder = folder.rpartition("/")[0]
    return folders


def repository(folder: str) -> tuple[str, str] | None:
    """The top folder of the checkout, and the git folder that all its worktrees share."""
    for top in lineage(folder):
        git = f"{top}/.git"
        # Codex's sandbox leaves an empty `.git` in each folder that it may write to.
        if exists(f"{git}/HEAD"):
            return top, git
        if exists(git) and (pointer := read(git)).startswith("gitdir:"):
            git = _beside(top, pointer[len("gitdir:") :].strip())
            if common := read(f"{git}/commondir").strip():
                git = _beside(git, common)
            return top, git
    return None


def _beside(folder: str, path: str) -> str:
    return path if path.startswith("/") or path[1:2] == ":" else f"{folder}/{path}"


def remote_of(git: str) -> str:
    """The URL of `origin`, or else of the first remote."""
    section, urls = "", {}
    for line in read(f"{git}/config").splitlines():
        key, _, value = line.strip().partition("=")
        if key.startswith("["):
            section = key
        elif key.strip() == "url" and section.startswith("[remote "):
            urls[section] = value.strip().strip('"')
    return urls.get('[remote "origin"]') or next(iter(urls.values()), "")


def alias(kind: str, value: str) -> str:
    """A name for a project that gives away no path or address."""
    return f"{kind}:{digest(value):x}"


def remote_alias(url: str) -> str:
    """The same for the SSH and HTTPS forms of an address, with or without credentials."""
    if url.startswith(("/", "file://")):
        folder = tidy(url.removeprefix("file://"))
        return alias("git", f"{folder}/.git" if exists(f"{folder}/.git") else folder)
    _, has_scheme, rest = url.rpartition("://")
    host, _, path = rest.partition("/") if has_scheme else rest.partition(":")
    host = host.rpartition("@")[2].partition(":")[0]
    return alias("remote", f"{host}/{path.strip('/').removesuffix('.git')}".lower())


def folder_aliases(folder: str) -> list[str]:
    """What may still identify a folder that is gone: itself, a parent, or its sibling worktrees."""
    return [alias("folder", name) for name in lineage(tidy(folder))]


def worktree_home(folder: str) -> str:
    """The folder that holds this worktree and its siblings, if a known tool made it."""
    folder = tidy(folder)
    for home in _WORKTREE_HOMES:
        before, found, after = folder.partition(home)
        if found and "/" in after:
            return before + home + after.partition("/")[0]
    return ""


def is_excluded(folder: str, patterns: tuple[str, ...]) -> bool:
    """Is the folder, a parent, or the repository it is a worktree of, one the user excluded?"""
    if not patterns:
        return False
    found = repository(folder)
    names = lineage(tidy(folder)) + (lineage(tidy(found[1])) if found else [])
    return any(_fits(name, pattern) for name in names for pattern in patterns)


def _fits(name: str, pattern: str) -> bool:
    if not any(mark in pattern for mark in "*?["):
        return name == pattern
    from fnmatch import fnmatchcase

    return fnmatchcase(name, pattern)


def real(folder: str) -> str:
    """The folder with its symbolic links resolved. It becomes the working directory."""
    try:
        os.chdir(native(folder) if sys.platform == "win32" else folder)
        return os.getcwd()
    except (OSError, ValueError):
        return folder
