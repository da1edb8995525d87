"""Import lessons from an existing Markdown layout. Its files are only read."""

import os
import sqlite3
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from twiceshy.core.errors import TwiceshyError, UsageError
from twiceshy.core.events import Origin
from twiceshy.core.language import Wording, tr
from twiceshy.core.lessons import Status
from twiceshy.detect.safety_gate import Screen
from twiceshy.engine import background, trust
from twiceshy.engine.actor import USER, actor
from twiceshy.engine.autonomy import Risk
from twiceshy.engine.home import Home
from twiceshy.engine.operation import Operation, Plan, Rehearsed
from twiceshy.engine.reports.views import Json
from twiceshy.features.layouts import locations, sync_entries
from twiceshy.features.layouts.formats import LAYOUTS, tiered
from twiceshy.features.layouts.formats.folder import Folder
from twiceshy.features.layouts.locations import DOTLEARNINGS, OUTPUTS, TIERED, Place
from twiceshy.features.layouts.reader import Read, Reader
from twiceshy.lessons.projects import Resolver
from twiceshy.store import journal, layouts, lessons, proposals
from twiceshy.store.database import transaction

_NAMES = {".learnings": DOTLEARNINGS, "self-improving": TIERED, "learnings": OUTPUTS}


class Source(NamedTuple):
    place: Place
    files: list[str]


def is_layout(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() in (".md", ".markdown", ".txt")


def detect(home: Home, path: Path) -> list[Source]:
    """Return the layouts found at `path`. Raise UsageError if there are none.

    `path` is a layout's folder, one of its files, or a folder that has layouts in it.
    """
    path, config = Path(os.path.abspath(path)), home.load_config().config
    inside = [(type, path / layout.IN_PROJECT) for type, layout in LAYOUTS.items()]
    inside += [(OUTPUTS, path / "learnings"), (TIERED, path / "self-improving")]
    there = [Place(home, type, root, config) for type, root in inside if root.is_dir()]
    found = [Source(place, place.open().files()) for place in there]
    if (here := _layouts_at(home, path)) and (not found or here[0].place.type != OUTPUTS):
        found = here
    if not found:
        raise UsageError(
            tr(
                f"No lessons were found in {path}. Name a ZIP file that `twiceshy export` wrote, "
                "or a folder such as .learnings, outputs/learnings or self-improving.",
                f"在 {path} 中没有找到经验。请指定由 `twiceshy export` 写出的 ZIP 文件，"
                "或者 .learnings、outputs/learnings、self-improving 这样的文件夹。",
            )
        )
    return found


def _layouts_at(home: Home, path: Path) -> list[Source]:
    """Return the layout that fits `path` best, then any that parse files which it cannot."""
    config, scored = home.load_config().config, []
    root = path if path.is_dir() else path.parent
    if root != path and (root.name in ("projects", "domains") or root.name[:2] == "20"):
        root = root.parent
    for type in LAYOUTS:
        place = Place(home, type, root, config)
        folder = place.open()
        files = folder.files() if path.is_dir() else [path.relative_to(root).as_posix()]
        counts = {file: len(folder.entries(file)) for file in filter(folder.is_readable, files)}
        number, is_broken = sum(counts.values()), len(counts) < len(files)
        # Any list parses as the tiered layout, so it wins only where the others find nothing.
        has_sure_entries = bool(number) and type != TIERED
        score = (has_sure_entries, number, _NAMES.get(root.name.lower()) == type, is_broken)
        scored.append((score, Source(place, files), {file for file in counts if counts[file]}))
    (score, best, taken), *others = sorted(scored, key=lambda one: one[0], reverse=True)
    if not (any(score) and path.exists()):
        return []
    sources = []
    for _, (place, _), readable in others:
        if own := sorted(readable - taken):
            sources.append(Source(place, own))
            taken |= readable
    given_away = {file for source in sources for file in source.files}
    return [Source(best.place, [file for file in best.files if file not in given_away]), *sources]


def near(home: Home, folder: Path) -> list[Source]:
    """Return the layouts in the home folder and this project with entries but no approval yet."""
    if actor() != USER:
        return []
    top = trust.checkout_of(folder) or folder
    config = home.load_config(top).config
    found = [locations.in_project(home, config, type, top, "") for type in LAYOUTS]
    found += [locations.main(home, config, type) for type in (OUTPUTS, TIERED)]
    with home.store(create=False) as db:
        new = [one for one in found if not one.is_own and not one.record(db).is_approved]
    opened = [(place, place.open()) for place in new]
    return [Source(place, one.files()) for place, one in opened if _has_entries(one)]


def _has_entries(folder: Folder) -> bool:
    return any(folder.entries(file) for file in filter(folder.is_readable, folder.files()))


@dataclass
class ImportLayouts(Rehearsed):
    """Read layouts into the store. With `keep`, also approve going on using them."""

    sources: list[Source]
    keep: bool = False
    risk, command, waits_for_pass = Risk.USER_ONLY, "import", True

    def change(self, home: Home, db: sqlite3.Connection) -> Json:
        return read(db, self.sources, keep=self.keep)


class UseLayout(Operation[None]):
    """Keep a project's lessons in the Markdown layout at `folder`."""

    action, request = sync_entries.USE, Wording("use this layout", "使用这个布局")

    def plan(self, home: Home, db: sqlite3.Connection) -> Plan[None]:
        folder = self.detail["folder"]
        reason = tr(
            "A yes writes the project's lessons there after each pass, follows your edits, and "
            "makes its confirmed and promoted entries active. If git tracks it, personal lessons "
            "stay out, and its entries reach no agent until you trust the checkout.",
            "同意后，每次学习之后都会把该项目的经验写到那里、读回你的修改，"
            "并让其中已确认和已晋升的条目生效。如果它被 git 跟踪，个人经验不会写入，"
            "其中的条目也要等你信任这个工作目录后才会交给智能体。",
        )
        return Plan(
            None, reason, text=tr(f"Keep lessons in {folder}.", f"把经验保存在 {folder} 中。")
        )

    def apply(self, home: Home, db: sqlite3.Connection, work: None) -> None:
        name = self.detail["folder"]
        if not (record := layouts.record(db, name)):
            raise TwiceshyError(
                tr(
                    f"{name} is not known here. Reject this.",
                    f"这里没有 {name} 的记录。请拒绝这项提议。",
                )
            )
        with background.turn(home):
            approve(db, locations.of_record(home, home.load_config().config, name, record))
            sync_entries.sync(home, db)


def read(db: sqlite3.Connection, sources: list[Source], *, keep: bool) -> Json:
    reads, unread, found = [], [], []
    with transaction(db):
        for place, files in sources:
            place.project, folder = place.project or project_of(db, place), place.open()
            reads.append(Reader(db, place, folder, is_approved=True, is_followed=False).read(files))
            unread += problems(place, reads[-1])
            unread += [] if keep else _passed_over(folder, files, reads[-1])
            found.append(
                {"type": place.type, "folder": place.name, "untrusted": place.awaits_trust}
            )
            if keep:
                approve(db, place)
    entries = sum(one.entries for one in reads)
    if not entries and (unreadable := [one["why"] for one in unread if not one["line"]]):
        raise TwiceshyError("\n".join(map(str, unreadable)))
    added = {id for one in reads for id in one.added}
    touched = added | {id for one in reads for id in one.changed}
    statuses = [one.status for one in (lessons.get(db, id) for id in touched) if one]
    return {
        "entries": entries,
        "added": len(added),
        "merged": len(touched - added),
        "active": statuses.count(Status.ACTIVE),
        "candidates": statuses.count(Status.CANDIDATE),
        "held": statuses.count(Status.HELD),
        "retired": statuses.count(Status.RETIRED),
        "layouts": found,
        "problems": unread,
    }


def problems(place: Place, read: Read) -> list[Json]:
    return [
        {"file": os.path.normpath(place.root / one.file), "line": one.line or None, "why": one.why}
        for one in read.problems
    ]


def _passed_over(folder: Folder, files: list[str], read: Read) -> list[Json]:
    """Report each file that has a list in it but yielded neither an entry nor a problem."""
    why = tr(
        "nothing in this file was read, as it is not written the way this layout's entries are",
        "这个文件的写法与该布局的条目不同，其中的内容都没有被读取",
    )
    silent = sorted({*files} - {one.file for one in read.problems})
    return [
        {"file": str(folder.path(file)), "line": line, "why": why}
        for file in silent
        if not folder.entries(file) and (line := tiered.first_item(folder.text(file), file))
    ]


def approve(db: sqlite3.Connection, place: Place) -> None:
    record = place.record(db)
    if not record.is_approved and place.top:
        journal.record(db, USER, "layout", place.name, {"layout_used": True})
    record.is_approved = True
    layouts.save(db, place.name, record)
    proposals.remove_where(db, lambda one: one.detail.get("folder") == place.name)


def project_of(db: sqlite3.Connection, place: Place) -> str:
    """Return the id of the layout's project, or "" if its lessons hold for every project.

    That is the project that the layout is in, or else the one that the user is in.
    """
    config, checkout = place.config, trust.checkout_of(place.root)
    is_of_workspace = place.root.parent.name == ".workbuddy" or checkout not in (None, Path.home())
    if place.root == locations.main(place.home, config, place.type).root or (
        place.type == TIERED and not is_of_workspace
    ):
        return ""
    resolver = Resolver(db, config.exclude_projects, Screen(config.redact_patterns).folder)
    start = checkout or place.top or place.root
    project = resolver.of(Origin("", "", str(start)), str(place.top or Path.cwd()))
    if project is None:
        raise TwiceshyError(
            tr(
                f"{start} is in privacy.exclude_projects, so it keeps no lessons. "
                "Take it out of that list first.",
                f"{start} 在 privacy.exclude_projects 中，所以不保留经验。请先把它移出该列表。",
            )
        )
    return project
