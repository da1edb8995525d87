"""A folder of shared lessons. We only ever add files to it, so that merges cannot conflict."""

import hashlib
import os
from pathlib import Path
from typing import NamedTuple

from twiceshy.core import textfile
from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import tr
from twiceshy.engine.trust import LESSONS
from twiceshy.features.team import lesson_file, scan
from twiceshy.features.team.lesson_file import MalformedError, Shared
from twiceshy.features.team.scan import Problem
from twiceshy.safety.redact import Redactor

RETIRED = ".retired"  # a file with this in place of `.md` retires the lesson beside it
RETIRED_TEXT = "retired\n"  # never translated, since two people may write it at once
MAX_BYTES = 16 * 1024
MAX_FILES = 5_000


class File(NamedTuple):
    path: Path
    digest: str
    shared: Shared | None  # None if it has a problem
    problems: list[Problem]

    @property
    def marker(self) -> Path:
        return self.path.with_suffix(RETIRED)

    @property
    def is_retired(self) -> bool:
        says_so = self.shared and self.shared.facts.status == "retired"
        return bool(says_so) or os.path.lexists(self.marker)


def paths(root: Path) -> list[Path]:
    """Return the paths in the shared lessons folder, including the `.retired` markers."""
    folder = root / LESSONS
    if not folder.is_dir():
        return []
    found = [one for one in folder.iterdir() if not one.name.startswith(".")]
    is_inside = Path(os.path.realpath(folder)).is_relative_to(os.path.realpath(root))
    if len(found) > MAX_FILES or not is_inside:
        raise TwiceshyError(
            tr(
                f"{folder} is not read: it must lie inside the repository, and hold at most "
                f"{MAX_FILES:,} files.",
                f"未读取 {folder}：它必须位于仓库之内，且最多只能有 {MAX_FILES:,} 个文件。",
            )
        )
    return sorted(found)


def is_lesson(path: Path) -> bool:
    return path.suffix != RETIRED and path.name.lower() != "readme.md"


def lessons(root: Path, redactor: Redactor) -> list[File]:
    return [read(path, redactor) for path in paths(root) if is_lesson(path)]


def read(path: Path, redactor: Redactor) -> File:
    text, shared, problems = "", None, []
    try:
        text = _text(path)
        if is_lesson(path):
            shared = lesson_file.parse(text)
    except MalformedError as error:
        problems.append(Problem("malformed", str(error)))
    problems += scan.problems(text, redactor, shared.decoded if shared else "")
    return File(path, digest(repr(shared or text)), None if problems else shared, problems)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _text(path: Path) -> str:
    if path.is_symlink() or not path.is_file() or path.suffix.lower() not in (".md", RETIRED):
        raise MalformedError(
            tr(
                "only plain `.md` files belong here, with no links or folders",
                "这里只能放普通的 `.md` 文件，不能有链接或文件夹",
            )
        )
    try:
        return textfile.decode(textfile.read_bytes(path, MAX_BYTES) or b"", path, or_chinese=True)[
            0
        ]
    except TwiceshyError as error:
        why = str(error).removeprefix(str(path)).lstrip(",， ")  # whoever shows it names the file
        raise MalformedError(why.replace(str(path), path.name).rstrip(".。")) from None
