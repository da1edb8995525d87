"""Tracks what became of each pushed branch, and opens any pull request that is still missing."""

import sqlite3
from collections import defaultdict

from msgspec.structs import replace

from twiceshy.core.language import tr
from twiceshy.features.loop import drafts, ledger, library, queries
from twiceshy.features.loop.clone import Clone
from twiceshy.features.loop.github import GitHub
from twiceshy.features.loop.notifications import Notifier
from twiceshy.features.loop.queries import Entry, State
from twiceshy.store import lessons
from twiceshy.store.database import transaction

_STATES = {"OPEN": State.PROPOSED, "MERGED": State.MERGED, "CLOSED": State.REJECTED}


def follow(db: sqlite3.Connection, clone: Clone, github: GitHub | None) -> None:
    _adopt(db, clone)
    for branch, entries in branches(db, State.PUSHING, State.PROPOSED).items():
        if github and (found := github.pull_request(branch)):
            _mark(db, entries, _STATES.get(found.state, State.PROPOSED), found.url)
        elif entries[0].state is State.PUSHING and branch not in clone.branches:
            with transaction(db):  # the push never arrived, so draft and check it again
                for entry in entries:
                    queries.save(db, Entry(entry.lesson))
        elif not github and entries[0].state is State.PROPOSED:
            _mark(db, entries, _fate_in_git(clone, branch, entries), "")


def finish(db: sqlite3.Connection, clone: Clone, github: GitHub | None, notifier: Notifier) -> str:
    """Open a pull request for each pushed branch, and notify. Return the last one's URL."""
    url = ""
    for branch, entries in branches(db, State.PUSHING).items():
        if github:
            url = github.open(branch, clone.default_branch, clone.message(clone.branches[branch]))
            notice = tr(f"A pull request waits for you: {url}", f"有一个拉取请求等你审阅：{url}")
        else:
            notice = tr(
                f"Pushed the branch {branch}. Merge it to accept it, or delete it to reject it.",
                f"已推送分支 {branch}。合并即表示接受，删除即表示拒绝。",
            )
        _mark(db, entries, State.PROPOSED, url)
        notifier.tell(notice)
    return url


def branches(db: sqlite3.Connection, *states: State) -> dict[str, list[Entry]]:
    found = defaultdict(list)
    for entry in queries.every(db):
        if entry.state in states:
            found[entry.branch].append(entry)
    return found


def _adopt(db: sqlite3.Connection, clone: Clone) -> None:
    """Link watched themes to the branches that the remote already has for them.

    A store that was restored from a backup has forgotten the branches pushed since.
    """
    watched = {t.lesson.id: t for t in ledger.every(db) if t.entry.state is State.WATCHING}
    for branch in clone.branches:
        for lesson in filter(None, (lessons.get(db, id) for id in drafts.lessons_of(branch))):
            if theme := watched.get(lesson.id):
                queries.save(db, Entry(theme.entry.lesson, State.PUSHING, "", theme.rule, branch))


def _fate_in_git(clone: Clone, branch: str, entries: list[Entry]) -> State:
    commit = clone.branches.get(branch)
    texts = "\n".join(skill.document.text for skill in library.skills_in(clone).values())
    is_there = any(entry.wording.rstrip(".!。！") in texts for entry in entries)
    if is_there or (commit and clone.is_merged(commit)):
        return State.MERGED
    return State.PROPOSED if commit else State.REJECTED


def _mark(db: sqlite3.Connection, entries: list[Entry], state: State, url: str) -> None:
    with transaction(db):
        for entry in entries:
            queries.save(db, replace(entry, state=state, url=url))
