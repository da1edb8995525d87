"""The text files of a skill."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from twiceshy.core import textfile
from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import tr
from twiceshy.hosts import skill_document
from twiceshy.hosts.skill_document import Document

MOST_FILES = 500
MOST_CHARACTERS = 2 << 20
_PROSE = {".md", ".markdown", ".mdx", ".txt", ".rst"}
_SCRIPTS = set(".py .sh .bash .zsh .js .mjs .cjs .ts .rb .go .ps1 .yaml .yml .toml .json".split())
_NOT_ITS_OWN = {".git", ".venv", "venv", "node_modules", "__pycache__"}
# These tell of a skill or try it out. An agent that uses the skill does not follow them.
_ASIDE = set("test tests evals examples fixtures readme changelog license package-lock".split())


class Source(NamedTuple):
    name: str  # within the skill, with forward slashes
    lines: tuple[str, ...]
    markdown: Document | None  # None for a script

    @property
    def is_graded(self) -> bool:
        return _ASIDE.isdisjoint(part.partition(".")[0] for part in self.name.lower().split("/"))


class Skill(NamedTuple):
    folder: Path
    document: Document
    sources: list[Source]  # SKILL.md first
    skipped: list[str]  # why each file that is left out could not be read


def read(path: Path) -> Skill:
    main, file = skill_document.read(path), skill_document.locate(path) or path
    skill = Skill(Path(os.path.abspath(file.parent)), main, [], [])
    skill.sources.append(Source(file.name, main.lines, main))
    size = len(main.text)
    for count, one in enumerate(_files(skill.folder), start=1):
        if (name := one.relative_to(skill.folder).as_posix()) == file.name:
            continue
        try:
            text = _text(one, skill.folder)
        except TwiceshyError as error:
            skill.skipped.append(str(error))
            text = ""
        size += len(text)
        if count > MOST_FILES or size > MOST_CHARACTERS:
            raise _too_large(skill.folder)
        if text and one.suffix.lower() in _PROSE:
            parsed = skill_document.parse(text)
            skill.sources.append(Source(name, parsed.lines, parsed))
        elif text:
            skill.sources.append(Source(name, tuple(textfile.LINE_END.split(text)), None))
    return skill


def _files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        # A folder with a SKILL.md of its own is another skill.
        own = (
            one
            for one in folders
            if not os.path.exists(Path(parent, one, skill_document.FILE_NAME))
        )
        folders[:] = sorted(set(own) - _NOT_ITS_OWN)
        for file in (Path(parent, name) for name in sorted(names)):
            is_program = not file.suffix and file.parent.name in ("scripts", "hooks")
            if file.suffix.lower() in _PROSE | _SCRIPTS or (is_program and file.name[0] != "."):
                yield file


def _text(file: Path, folder: Path) -> str:
    # A downloaded skill could link to any file of the user's, which would be quoted or sent.
    if not Path(os.path.realpath(file)).is_relative_to(folder.resolve()):
        raise TwiceshyError(
            tr(f"{file} is a link out of the skill.", f"{file} 是指向技能之外的链接。")
        )
    return textfile.decode(textfile.read_bytes(file, skill_document.MAX_BYTES) or b"", file)[0]


def _too_large(folder: Path) -> TwiceshyError:
    size = MOST_CHARACTERS >> 20
    return TwiceshyError(
        tr(
            f"{folder} has over {MOST_FILES} text files or {size} MB of text. "
            "Audit a copy that holds only the skill's own files.",
            f"{folder} 的文本文件超过了 {MOST_FILES} 个或 {size} MB。"
            "请复制一份只含技能自身文件的副本再审计。",
        )
    )
