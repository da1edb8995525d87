"""What each host loads in a folder now, and what it would load after an edit."""

import os
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from twiceshy.core import git
from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import tr
from twiceshy.core.lessons import Lesson
from twiceshy.engine import shared_text
from twiceshy.features.promotion.already_written import Mark, Statements
from twiceshy.features.promotion.subjects import subject_of
from twiceshy.files.editor import Edit
from twiceshy.hook import instructions
from twiceshy.hook.instructions import Disk, Loaded
from twiceshy.hook.project import remote_of, repository
from twiceshy.hosts import HOSTS
from twiceshy.hosts.base import Host
from twiceshy.hosts.instructions import BEHAVIOUR
from twiceshy.lessons.projects import home_relative

MOST_SUBFOLDERS = 50


class _Edited(Disk):
    def __init__(self, edit: Edit) -> None:
        self._edit = edit

    def read(self, path: str) -> bytes | None:
        edit = self._edit
        return edit.encoding.encode(edit.after) if _is(path, edit) else super().read(path)

    def names(self, folder: str) -> list[str]:
        name = self._edit.real_path.name
        return list({*super().names(folder), *[name] * _is(f"{folder}/{name}", self._edit)})


class Survey:
    """Works out which instruction files each host loads.

    It caches slow lookups, so use one for a single command or round of upkeep.
    """

    def __init__(self) -> None:
        self._rules = {name: host.loading() for name, host in HOSTS.items()}
        self._statements = cache(Statements)
        self.subfolders = cache(self._find_subfolders)
        self.is_shared = cache(self._is_shared)

    def loaded(self, host: Host, root: Path | None, edit: Edit | None = None) -> list[Loaded]:
        disk = _Edited(edit) if edit else Disk()
        return instructions.loaded(self._rules[host.name], str(root or ""), disk)

    def echoes(self, files: Iterable[Loaded], lesson: Lesson, threshold: float) -> set[Mark]:
        found = (self._statements(text).echoes(lesson, threshold) for _, text, _ in files)
        return set().union(*found)

    def reached(
        self, hosts: Iterable[Host], root: Path | None, edit: Edit, lesson: str
    ) -> list[Host]:
        """The hosts whose model would read the lesson's line in this file."""
        return [
            host
            for host in hosts
            if instructions.said(
                [one for one in self.loaded(host, root, edit) if _is(one[0], edit)], {lesson: ()}
            )
        ]

    def check(self, edit: Edit, roots: Iterable[Path] = ()) -> None:
        """Raise if the edit would hide an instruction file from any host, or cut one short.

        That includes hosts that only a colleague uses.
        """
        found = repository(str(edit.path.parent))
        tops = dict.fromkeys([*roots, *([Path(found[0])] if found else [])])
        starts = [edit.path.parent, *tops, *(one for top in tops for one in self.subfolders(top))]
        hosts = [h for h in HOSTS.values() if not self._rules[h.name]["borrows"] or h.is_present]
        for start in dict.fromkeys(starts):
            for host in hosts:
                self._check_in(host, start, edit)

    def _check_in(self, host: Host, start: Path, edit: Edit) -> None:
        after = {path: (text, is_cut) for path, text, is_cut in self.loaded(host, start, edit)}
        before = {path: text for path, text, _ in self.loaded(host, start)}
        name = home_relative(str(edit.path))
        for path, text in before.items():
            if text.strip() and path not in after:
                hidden = home_relative(path)
                raise TwiceshyError(
                    tr(
                        f"With {name}, {host.title} would stop reading {hidden}. "
                        "Choose a file that hides no other.",
                        f"有了 {name}，{host.title} 就不再读取 {hidden}。"
                        "请选择不会遮蔽其他文件的文件。",
                    )
                )
        for path, (text, is_cut) in after.items():
            if is_cut and (_is(path, edit) or len(text) < len(before.get(path, ""))):
                cap, cut = self._rules[host.name]["cap"], home_relative(path)
                if each := self._rules[host.name]["file_cap"]:
                    raise TwiceshyError(
                        tr(
                            f"{host.title} reads only {each:,} characters of a file, and {cap:,} "
                            f"in all, and would cut {cut} short. Shorten {name}.",
                            f"{host.title} 每个文件最多读取 {each:,} 个字符，合计最多 {cap:,} 个，"
                            f"{cut} 会被截断。请缩短 {name}。",
                        )
                    )
                raise TwiceshyError(
                    tr(
                        f"{host.title} reads only {cap:,} bytes of a project's instructions, and "
                        f"would cut {cut} short. Shorten {name}, or choose another file.",
                        f"{host.title} 最多只读取 {cap:,} 字节的项目指令，{cut} 会被截断。"
                        f"请缩短 {name}，或另选一个文件。",
                    )
                )

    def candidates(
        self, host: Host, root: Path | None, lesson: Lesson | None = None
    ) -> Iterator[Path]:
        """Yield the files that a lesson could go in: existing ones, then those we may create."""
        rules = host.instructions(host.folder)
        if rules.workspaces:
            folder = root or Path(rules.workspaces[0])
            # A file in a new workspace would keep the host from setting it up.
            if lesson and os.path.realpath(folder) in rules.workspaces and folder.is_dir():
                yield folder / rules.by_subject[subject_of(lesson)]
            return
        theirs = [name for rank in rules.ranks for name in rank] if root else rules.user_files
        ours = rules.new_project_files if root else rules.new_user_files
        folder = root or host.folder
        yield from filter(Path.exists, (folder / Path(n).expanduser() for n in (*theirs, *ours)))
        yield from (folder / name for name in ours)

    def resident(self, folder: Path | None) -> Host | None:
        """Return the host whose agent keeps its identity in this folder, as its workspace."""
        real = os.path.realpath(folder) if folder else ""
        for name, rules in self._rules.items():
            if real in rules["workspaces"] and Path(real, rules["by_subject"][BEHAVIOUR]).exists():
                return HOSTS[name]
        return None

    def _is_shared(self, file: Path) -> bool:
        """Return whether other people may get this file through git.

        A host makes its workspace a repository, but that is private until it has a remote.
        """
        folder = Path(os.path.realpath(file)).parent
        found = repository(str(folder)) if self.resident(folder) else None
        is_private = found is not None and Path(found[0]) == folder and not remote_of(found[1])
        return not is_private and shared_text.is_shared(file)

    def _find_subfolders(self, top: Path) -> list[Path]:
        """Return the subfolders that have instruction files of their own.

        Those files count towards the same size limit, and can be hidden too.
        """
        names = {name for rules in self._rules.values() for rank in rules["ranks"] for name in rank}
        listed = git.ask(top, "ls-files", "-z", "--", *(f"*/{n}" for n in names))
        files = filter(None, (listed or "").split("\0"))
        return list(dict.fromkeys((top / file).parent for file in files))[:MOST_SUBFOLDERS]


def _is(path: str, edit: Edit) -> bool:
    return os.path.realpath(path) == str(edit.real_path)
