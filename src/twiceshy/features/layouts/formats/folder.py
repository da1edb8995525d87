"""A layout's files while they are being changed. Nothing here writes to disk."""

import glob
import hashlib
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from twiceshy.core import textfile
from twiceshy.core.config import Config
from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import tr
from twiceshy.features.layouts.formats.base import Entry, Found, Layout, Problem
from twiceshy.files import editor
from twiceshy.files.splices import Splice

MAX_BYTES = 20 * 1024 * 1024
UNTRUSTED_BYTES = 2 * 1024 * 1024  # for all of the files of a layout that may be a stranger's
Change = tuple[int, int, str]  # from, to, and what takes its place
_COUNTED = ("state", "meta", "metadata.count")


@dataclass
class Folder:
    layout: Layout
    root: Path
    config: Config
    within: Path | None = None  # no link may lead out of it
    is_untrusted: Callable[[], bool] = lambda: False  # asked seldom, since it may run git
    edits: dict[str, editor.Edit] = field(default_factory=dict)
    added_lines: dict[str, int] = field(default_factory=dict)  # promised, and not yet inserted
    _parsed: dict[str, list[Found | Problem]] = field(default_factory=dict)
    _bytes_read: int = 0

    def path(self, file: str) -> Path:
        return Path(os.path.normpath(self.root / file))

    def files(self) -> list[str]:
        found = {file for file, edit in self.edits.items() if edit.exists and not edit.existed}
        for pattern in self.layout.FILES:
            up = "../" * pattern.startswith("../")
            names = glob.glob(pattern.removeprefix(up), root_dir=self.path(up))
            found |= {up + name.replace(os.sep, "/") for name in names}
        return sorted(file for file in found if file not in self.edits or self.edits[file].exists)

    def text(self, file: str) -> str:
        """Return the file's text with pending changes, or "" if missing. Raise if unreadable."""
        if file not in self.edits:
            self._check_size(path := self.path(file))
            self.edits[file] = editor.read(
                path, within=self.within, limit=MAX_BYTES, or_chinese=True
            )
        return self.edits[file].after

    def _check_size(self, path: Path) -> None:
        size = os.path.getsize(path) if os.path.isfile(path) else 0
        if size and self._bytes_read + size > UNTRUSTED_BYTES and self.is_untrusted():
            most = UNTRUSTED_BYTES >> 20
            raise TwiceshyError(
                tr(
                    f"{path} was not read: only {most} MB is read from a folder that you have not "
                    "trusted. If it is yours, run `twiceshy team trust` there.",
                    f"未读取 {path}：未被信任的文件夹最多只读取 {most} MB。"
                    "如果它是你自己的，请在那里运行 `twiceshy team trust`。",
                )
            )
        self._bytes_read += size

    def entries(self, file: str) -> list[Found]:
        """Return the file's entries. Those that share a key are numbered in order."""
        self.text(file)
        found, seen = [], dict[str, int]()
        for one in self._read(file):
            if isinstance(one, Found):
                key = one.entry.id or _digest(one.key)
                seen[key] = seen.get(key, 0) + 1
                found.append(one._replace(key=key if seen[key] == 1 else f"{key} {seen[key]}"))
        return found

    def problems(self, file: str) -> list[Problem]:
        try:
            return [one for one in self._read(file) if isinstance(one, Problem)]
        except TwiceshyError as error:
            return [Problem(file, 0, str(error))]

    def is_readable(self, file: str) -> bool:
        return all(problem.line for problem in self.problems(file))

    def _read(self, file: str) -> list[Found | Problem]:
        if file not in self._parsed:
            self._parsed[file] = list(self.layout.parse(self.text(file), file))
        return self._parsed[file]

    def change(self, file: str, changes: Iterable[Change]) -> None:
        """Apply changes of whole lines to the file. New lines get the file's own line ending."""
        text, merged = self.text(file), list[Change]()
        end_of_line = textfile.line_end(text)
        for start, end, new in sorted(changes, key=lambda change: change[:2]):
            new = textfile.LINE_END.sub(end_of_line, new)
            if merged and merged[-1][1] >= start:
                first, last, earlier = merged.pop()
                start, end, new = first, max(end, last), earlier + new
            elif new and text[start - 1 : start].strip("\r\n"):
                new = end_of_line + new
            merged.append((start, end, new))
        if merged:
            edit = self.edits[file]
            splices = (Splice(start, text[start:end], new) for start, end, new in merged[::-1])
            after = applied(text, merged)
            self.edits[file] = replace(
                edit, after=after, exists=bool(after), splices=(*edit.splices, *splices)
            )
            self._parsed.pop(file, None)

    def append(self, file: str, text: str, header: str = "") -> None:
        old = self.text(file)
        self.change(file, [(len(old), len(old), text if old else header + text)])

    def changed(self) -> dict[str, editor.Edit]:
        """Return the pending edits by file, those that grow a file first.

        Saved in that order, an entry that moves is always in at least one file.
        """
        edits = [(file, edit) for file, edit in self.edits.items() if edit.changes]
        return dict(sorted(edits, key=lambda pair: len(pair[1].before) - len(pair[1].after)))

    def pieces(self, entry: Entry) -> dict[str, str]:
        return self.layout.pieces(entry, enhanced=self.config.learning_format == "enhanced")

    def block(self, entry: Entry) -> str:
        return "".join(self.pieces(entry).values())

    def add(self, blocks: Sequence[tuple[Entry, str]]) -> None:
        """Add each (entry, text) pair to the file where the layout keeps that entry."""
        by_file: dict[str, list[tuple[Entry, str]]] = {}
        for entry, block in sorted(blocks, key=lambda pair: (pair[0].first_seen, pair[0].id)):
            file = self.layout.file_for(entry, self)
            self.added_lines[file] = self.added_lines.get(file, 0) + block.count("\n")
            by_file.setdefault(file, []).append((entry, block))
        for file, own in by_file.items():
            there = {found.entry.id for found in self.entries(file)} - {""}
            if new := [pair for pair in own if pair[0].id not in there]:
                self.layout.insert(self, file, new)
        self.added_lines.clear()

    def patches(self, found: Found, entry: Entry) -> list[Change]:
        """Return the changes that turn `found` into `entry`, leaving matching lines untouched."""
        text, old, at = self.text(found.file), self.pieces(found.entry), found.span[0]
        changes: list[Change] = []
        for name, new in self.pieces(entry).items():
            span, parent = found.pieces.get(name), name.rpartition(".")[0]
            if span and new != old.get(name):
                was = text[span[0] : span[1]]
                reworded = name in _COUNTED and _reworded(was, old.get(name, ""), new)
                changes.append((*span, reworded or new.lstrip("\n")))
            elif new != old.get(name) and found.pieces and (not parent or parent in found.pieces):
                changes.append((at, at, new))
            at = span[1] if span else at
        return changes


def _digest(key: str) -> str:
    """Hash an entry's key, since keys are stored and may quote text that was never redacted."""
    return hashlib.blake2b(key.encode(errors="replace"), digest_size=12).hexdigest()


def applied(text: str, changes: Iterable[Change]) -> str:
    parts, at = [], 0
    for start, end, new in sorted(changes, key=lambda change: change[:2]):
        parts += [text[at:start], new]
        at = max(at, end)
    return "".join(parts) + text[at:]


def _reworded(line: str, old: str, new: str) -> str:
    """Return `line` with only the words replaced that differ from `old` to `new`.

    That keeps notes and fields added by others. Return "" if it cannot be done word for word.
    """
    if len(old.split()) != len(new.split()):
        return ""
    for was, now in zip(old.split(), new.split(), strict=True):
        if was != now and was not in line:
            return ""
        line = line.replace(was, now, 1)
    return line
