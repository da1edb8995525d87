"""Which files a call would change or read, and whether a path is one that a guard protects."""

from twiceshy.hook.project import tidy
from twiceshy.hook.system import exists, os, variable

_PATCH_HEADS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")
_PRINTERS = (
    "base64 bat cat cut diff gc get-content head hexdump less more nl od read sort strings tac "
    "tail type uniq xxd"
).split()
_FILTERS = (
    "ag awk egrep fgrep grep gsed jq rg sed select-string yq".split()
)  # a pattern comes first


def patched(patch: str) -> list[str]:
    lines = (line for line in patch.split("\n") if line.startswith(_PATCH_HEADS))
    return [line.partition(": ")[2].strip() for line in lines]


def located(word: str, folder: str) -> str:
    """Return the word as an absolute path, or "" if only the shell could resolve it."""
    first, slash, rest = word.partition("/")
    if first in ("~", "$HOME", "${HOME}"):
        word = variable("HOME") + slash + rest
    elif first in ("$PWD", "${PWD}"):
        word = f"./{rest}"
    if not word or word.startswith(("$", "~")):
        return ""
    if word.startswith("/") or word[1:2] == ":":
        return tidy(word)
    return folder and tidy(f"{folder}/{word}")


def written(program: str, operands: list[str], options: dict[str, str], folder: str) -> list[str]:
    """Return the files that a command changes, knowing only plain ways such as `rm` or `sed -i`.

    A build that writes to a file does not count as an edit.
    """
    if program in ("rm", "tee", "remove-item"):
        return list(operands)
    if program in ("add-content", "out-file", "set-content"):
        return operands[:1]
    if program in ("sed", "gsed") and ("-i" in options or "--in-place" in options):
        operands = [word for word in operands if word]  # BSD's `-i ''`
        has_script = any(name in options for name in ("-e", "-f", "--expression", "--file"))
        return operands if has_script else operands[1:]
    if program not in ("cp", "mv") or not operands:
        return []
    into = options.get("-t") or options.get("--target-directory")
    sources, target = (operands, into) if into else (operands[:-1], operands[-1])
    changed = [target]
    if into or target.endswith("/") or _is_folder(located(target, folder)):
        changed = [f"{target}/{source.rstrip('/').rpartition('/')[2]}" for source in sources]
    return changed + sources if program == "mv" else changed


def shown(
    program: str, operands: list[str], options: dict[str, str], sources: list[str]
) -> list[str]:
    """Return the files that a command prints from. Loading or copying a file does not count."""
    if program in _PRINTERS:
        return operands + sources
    if program not in _FILTERS or (program.endswith("sed") and "-i" in options):
        return []
    has_pattern = "-e" in options or "-f" in options or "--files" in options
    return (operands if has_pattern else operands[1:]) + sources


def expanded(path: str) -> list[str]:
    """Return the files that a `*` in the last name stands for, or else the path itself."""
    folder, _, pattern = path.rpartition("/")
    try:
        names = os.listdir(folder) if "*" in pattern else []
    except (OSError, ValueError):
        names = []
    visible = (name for name in names if name[0] != "." or pattern[0] == ".")
    return [f"{folder}/{name}" for name in visible if matches(pattern, name)] or [path]


def is_covered(path: str, roots: tuple[str, ...], pattern: str, spared: tuple[str, ...]) -> bool:
    name = path.rpartition("/")[2]
    is_spared = any(matches(one, name) for one in spared)
    return not is_spared and any(covers(pattern, path, root) for root in set(roots))


def covers(pattern: str, path: str, root: str) -> bool:
    """Return whether a pattern covers the path.

    Patterns are as in `.gitignore`, but a leading slash is the file system's root and `./` the
    project's.
    """
    if pattern.startswith(("/", "~")):
        wanted, root = located(pattern, ""), ""
    elif not root or not path.startswith(f"{root}/"):
        return False
    else:
        wanted = tidy(pattern) if "/" in pattern.rstrip("/") else f"**/{tidy(pattern)}"
    names = path[len(root) + 1 :].split("/")
    reached = {0}  # how many of the names the pattern so far can stand for
    for part in wanted.strip("/").split("/"):
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and matches(part, names[at])}
        if not reached:
            return False
    return min(reached) < len(names) or not pattern.endswith("/") or _is_folder(path)


def matches(part: str, name: str) -> bool:
    """Return whether a name fits a pattern in which `*` stands for any text."""
    first, *others = part.split("*")
    if not others:
        return name == first
    at, end = len(first), len(name) - len(others[-1])
    if at > end or not name.startswith(first) or not name.endswith(others[-1]):
        return False
    for piece in others[:-1]:
        if (at := name.find(piece, at, end)) < 0:
            return False
        at += len(piece)
    return True


def _is_folder(path: str) -> bool:
    return bool(path) and exists(f"{path}/.")
