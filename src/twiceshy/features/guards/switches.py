"""Switching guards on and off, and proposing one for a rule that was read and then broken."""

import contextlib
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterator

from msgspec import to_builtins
from msgspec.structs import replace

from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import Wording, tr
from twiceshy.core.lessons import Guard, Lesson, Status
from twiceshy.core.text import counted, shorten
from twiceshy.engine import notices
from twiceshy.engine.actor import USER, actor
from twiceshy.engine.home import Home
from twiceshy.engine.operation import Operation, Plan, sentences
from twiceshy.engine.reports import browse, views
from twiceshy.engine.reports.views import Json
from twiceshy.features.guards import compiler
from twiceshy.features.guards import past as guards_past
from twiceshy.features.guards.rules import Refusal
from twiceshy.features.guards.words import described
from twiceshy.features.promotion import lines
from twiceshy.features.promotion.blocks import entries
from twiceshy.lessons.brief import rank
from twiceshy.store import calls, deliveries, lessons, proposals
from twiceshy.store.database import get_meta, is_real, set_meta, transaction
from twiceshy.store.retry import tried_twice

ON, OFF = "guard", "unguard"  # the kinds of proposal
SHOWN_CALLS = 10
LOOK_BACK_DAYS = 30
CAVEAT = Wording(
    "A guard is a reminder, not a sandbox: it reads the command as written, and cannot see what "
    "a script, an alias or another tool does.",
    "守卫只是提醒，不是沙箱：它只看命令本身的写法，看不到脚本、别名或其他工具在做什么。",
)
_EXAMPLES = Wording(
    'State a rule with `twiceshy remember`, in words like "Never run `git push --force`", '
    '"Use pnpm, not npm", "Always pass --noEmit to tsc" or "Never edit dist/", and guard that.',
    "请先用 `twiceshy remember` 记下一条规则，再为它开启守卫。可用的写法有：“不要运行 "
    "`git push --force`”“用 pnpm，不要用 npm”“运行 tsc 时必须加 --noEmit”“不要修改 dist/”。",
)
_BROKEN = Wording(
    "An agent broke this rule after being shown it.", "智能体看到这条规则后仍然违反了它。"
)
REWORDED = "reworded"
_OFFERED = "guard offered "  # with a lesson's id, set in the store once the user has had the choice


def compiled(db: sqlite3.Connection, lesson: Lesson) -> Guard:
    if lesson.status is not Status.ACTIVE:
        raise TwiceshyError(
            tr(
                f"Only an active lesson can have a guard, and {lesson.id} is not active. "
                f"`twiceshy show {lesson.id}` says why.",
                f"只有生效的经验才能开启守卫，而 {lesson.id} 没有生效。"
                f"`twiceshy show {lesson.id}` 会说明原因。",
            )
        )
    try:
        return compiler.compiled(db, lesson)
    except Refusal as refusal:
        raise TwiceshyError(
            tr(
                f"{lesson.id} cannot become a guard, because {refusal.why}. {_EXAMPLES}",
                f"{lesson.id} 无法成为守卫，因为{refusal.why}。{_EXAMPLES}",
            )
        ) from None


def preview(db: sqlite3.Connection, lesson: Lesson) -> Json:
    """An agent is told how many past calls there were, since they may be other projects'."""
    guard = compiled(db, lesson)
    stopped = guards_past.stopped(db, lesson, guard, calls.actions_since(db, 0))
    past = list({(one.host, one.id): one for one in stopped}.values())
    return _view(db, lesson, guard) | {
        "on": lesson.guard is not None and lesson.guard.checks == guard.checks,
        "would_have_stopped": len(past),
        "past": [
            {
                "host": one.host,
                "session": one.session,
                "call_id": one.id,
                "at": views.timestamp(one.at),
                "command": one.command or None,
                "path": one.path or None,
            }
            for one in (past[:SHOWN_CALLS] if actor() == USER else ())
        ],
    }


def listing(home: Home) -> list[Json]:
    with home.store(create=False) as db:
        is_in_reach = browse.in_reach(db, None)
        guarded = sorted((x for x in lessons.every(db) if x.guard and is_in_reach(x)), key=rank)
        return [_view(db, one, one.guard) | {"on": compiler.is_on(db, one)} for one in guarded]


def _view(db: sqlite3.Connection, lesson: Lesson, guard: Guard | None) -> Json:
    (shown,) = views.of_lessons(db, [lesson])
    may_see = lesson.status is Status.ACTIVE or actor() == USER
    checks = guard.checks if guard and may_see else ()
    return {name: shown[name] for name in ("text", "status", "scope", "domain", "projects")} | {
        "lesson": lesson.id,
        "stops": list(map(described, checks)),
        "checks": to_builtins(checks),
        "stopped": deliveries.times_stopped(db, lesson.id),
    }


class GuardOn(Operation[Json]):
    action, request = ON, Wording("switch on a guard for this", "为这条经验开启守卫")

    def plan(self, home: Home, db: sqlite3.Connection) -> Plan[Json]:
        lesson = self.find_lesson(db)
        view = preview(db, lesson)
        count = view["would_have_stopped"]
        past = [f"`{shorten(one['command'] or one['path'], 80)}`" for one in view["past"][:3]]
        such_as = tr(f", such as {', '.join(past)}", f"，例如 {'、'.join(past)}") if past else ""
        note = sentences(
            "why" in self.detail and _BROKEN,
            tr("Accept, and a guard stops this:", "接受后，守卫会拦截："),
            *view["stops"],
            tr(
                f"It would have stopped {counted(count, 'past call')}{such_as}.",
                f"以往的调用中，它会拦下 {count:,} 次{such_as}。",
            ),
            CAVEAT,
        )
        return Plan(view, note, lesson=lesson, is_empty=view["on"], basis=view["checks"])

    def apply(self, home: Home, db: sqlite3.Connection, work: Json) -> None:
        switch(db, work["lesson"], on=True)


class GuardOff(Operation[Json]):
    action, request = OFF, Wording("switch this one's guard off", "关闭这条经验的守卫")

    def plan(self, home: Home, db: sqlite3.Connection) -> Plan[Json]:
        lesson, note = self.find_lesson(db), tr("The lesson itself stays.", "经验本身会保留。")
        if self.detail.get("why") == REWORDED:
            note = about_rewording(lesson.id, self.detail["file"]) + tr(
                " Accept, and the guard is switched off; or reword the lesson with "
                "`twiceshy edit`.",
                "接受后守卫会关闭；也可以用 `twiceshy edit` 改写这条经验。",
            )
        view = _view(db, lesson, lesson.guard) | {"on": lesson.guard is not None}
        return Plan(view, note, lesson=lesson, is_empty=not view["on"])

    def apply(self, home: Home, db: sqlite3.Connection, work: Json) -> None:
        switch(db, work["lesson"], on=False)


@tried_twice
def switch(db: sqlite3.Connection, id: str, *, on: bool) -> None:
    with transaction(db):
        lesson = browse.named(db, id)
        if on:
            why = Wording("you switched its guard on", "你开启了它的守卫")
            lessons.save(db, replace(lesson, guard=compiled(db, lesson)), ON, why)
        else:
            why = Wording("you switched its guard off", "你关闭了它的守卫")
            lessons.save(db, replace(lesson, guard=None), OFF, why)
        set_meta(db, _OFFERED + lesson.id, "yes")
        proposals.remove_where(db, lambda one: one.lesson == id and one.action in (ON, OFF))


def check_lines(home: Home, db: sqlite3.Connection) -> None:
    """Ask about each guard that its reworded line in an instruction file no longer calls for.

    The guard stays on until the user answers, since the new words may have come with a pull.
    """
    guarded = (one for one in lessons.promoted(db) if compiler.is_on(db, one))
    wanted = [(one.id, file, line) for one in guarded for file, line in _at_odds(db, one)]
    waiting = [one for one in proposals.every(db) if one.detail.get("why") == REWORDED]
    asked = [
        proposals.add(db, OFF, id, why=REWORDED, file=file, line=line) for id, file, line in wanted
    ]
    known, current = {one.id for one in waiting}, {one.id for one in asked}
    for id in known - current:
        proposals.remove(db, id)
    for new in (one for one in asked if one.id not in known and proposals.get(db, one.id)):
        notices.tell(home, f"{about_rewording(new.lesson, new.detail['file'])} (`twiceshy review`)")


def about_rewording(id: str | None, file: str) -> str:
    return tr(
        f"The line of {id} in {file} was reworded, but its guard still enforces the old words.",
        f"{file} 中 {id} 的那一行被改写了，但它的守卫仍按原来的文字拦截。",
    )


def _at_odds(db: sqlite3.Connection, lesson: Lesson) -> Iterator[tuple[str, str]]:
    """Each file where the lesson's line now says something else, with the line's hash."""
    line = lines.line_of(lesson)
    ours = {lines.hashed(text) for text in (line.en, line.zh)}
    for record in lesson.promoted_to:
        with contextlib.suppress(TwiceshyError):
            for entry in entries(lines.read(record.file).before, record.file):
                if entry.id == lesson.id and lines.hashed(entry.text) not in {*ours, record.line}:
                    words = Wording(entry.without_id().lstrip("-*+ "))
                    now = _possible(db, replace(lesson, text=words, is_said=True))
                    if not (now and lesson.guard and set(lesson.guard.checks) <= set(now.checks)):
                        yield record.file, lines.hashed(entry.text)


def upkeep(home: Home, db: sqlite3.Connection) -> None:
    """It only ever proposes, whatever the autonomy."""
    if is_real(db):
        check_lines(home, db)
    broken = _broken_after_shown(db)
    with transaction(db):
        for proposal in proposals.every(db):
            lesson = lessons.get(db, proposal.lesson or "") if proposal.action == ON else None
            if lesson and not _possible(db, lesson):
                proposals.remove(db, proposal.id)
        for id in broken:
            proposals.add(db, ON, id, why="broken")
            set_meta(db, _OFFERED + id, "yes")


def _possible(db: sqlite3.Connection, lesson: Lesson) -> Guard | None:
    with contextlib.suppress(TwiceshyError):
        return compiled(db, lesson)
    return None


def _broken_after_shown(db: sqlite3.Connection) -> list[str]:
    start = time.time() - LOOK_BACK_DAYS * 86_400
    shown: dict[str, dict[str, float]] = defaultdict(dict)
    for id, session, at in deliveries.first_shown(db, start):
        shown[id][session] = at
    rules = [
        (lesson, guard)
        for lesson in filter(None, (lessons.get(db, id) for id in shown))
        if lesson.is_said and not lesson.guard and not get_meta(db, _OFFERED + lesson.id)
        if (guard := _possible(db, lesson))
    ]
    suspects = list(guards_past.suspects(rules, calls.actions_since(db, start))) if rules else []
    broken = []
    for lesson, guard in rules:
        read = shown[lesson.id]
        later = (
            one
            for one in suspects
            if one.session in read and one.at > max(read[one.session], lesson.decided_at)
        )
        if any(guards_past.stopped(db, lesson, guard, later)):
            broken.append(lesson.id)
    return broken
