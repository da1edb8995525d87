"""Switching guards on and off, and proposing one for a rule that was read and then broken."""

import contextlib
import os
import re
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from msgspec import to_builtins
from msgspec.structs import replace

from twiceshy.core.errors import TwiceshyError, UsageError
from twiceshy.core.language import Wording, tr
from twiceshy.core.lessons import Guard, Lesson, Scope, Status
from twiceshy.core.text import counted, shorten
from twiceshy.detect.safety_gate import Screen
from twiceshy.engine import notices
from twiceshy.engine.actor import USER, actor
from twiceshy.engine.autonomy import Risk
from twiceshy.engine.decisions import new_lessons
from twiceshy.engine.home import Home
from twiceshy.engine.operation import Operation, Plan, sentences
from twiceshy.engine.reports import browse, views
from twiceshy.engine.reports.views import Json
from twiceshy.features.guards import compiler, named, past, record, written
from twiceshy.features.guards.rules import Refusal
from twiceshy.features.guards.words import described
from twiceshy.features.promotion import lines
from twiceshy.features.promotion.blocks import entries
from twiceshy.lessons.brief import rank
from twiceshy.lessons.notes import FIRST_PART
from twiceshy.lessons.projects import project_here
from twiceshy.safety import threats
from twiceshy.store import calls, deliveries, evidence, lessons, proposals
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
    "Name its check by hand (`twiceshy guard --help` shows how). Or state a rule with "
    '`twiceshy remember`, in words like "Never push to main", "Use pnpm, not npm", "Always run '
    '`make test` before committing" or "Never edit dist/", and guard that.',
    "可以手动指明检查内容（见 `twiceshy guard --help`）；也可以先用 "
    "`twiceshy remember` 记下一条规则，再为它开启守卫，写法如：“不要推送到 main”"
    "“用 pnpm，不要用 npm”“提交前必须运行 `make test`”“不要修改 dist/”。",
)
_WHY = {
    "broken": Wording(
        "An agent broke this rule after being shown it.", "智能体看到这条规则后仍然违反了它。"
    ),
    "noted": Wording(
        "Agents have broken this rule since you said it.",
        "你说过这条规则之后，智能体仍然违反过它。",
    ),
}
REWORDED = "reworded"
_OFFERED = "guard offered "  # with a lesson's id, set in the store once the user has had the choice


def compiled(
    db: sqlite3.Connection, lesson: Lesson, options: Mapping[str, str] | None = None
) -> Guard:
    """Return the guard that the options name, or else the one that the lesson's words call for."""
    if lesson.status is not Status.ACTIVE:
        raise TwiceshyError(
            tr(
                f"Only an active lesson can have a guard, and {lesson.id} is not active. "
                f"`twiceshy show {lesson.id}` says why.",
                f"只有生效的经验才能开启守卫，而 {lesson.id} 没有生效。"
                f"`twiceshy show {lesson.id}` 会说明原因。",
            )
        )
    if checks := named.checks(options or {}):
        return Guard(checks, compiler.basis(lesson), by_hand=True)
    if lesson.guard and lesson.guard.by_hand:
        return lesson.guard
    name = lesson.id or tr("This rule", "这条规则")
    try:
        return compiler.compiled(db, lesson)
    except Refusal as refusal:
        raise TwiceshyError(
            tr(
                f"{name} cannot become a guard, because {refusal.why}. {_EXAMPLES}",
                f"{name} 无法成为守卫，因为{refusal.why}。{_EXAMPLES}",
            )
        ) from None


def preview(db: sqlite3.Connection, lesson: Lesson, guard: Guard) -> Json:
    """Return what a guard stops. An agent is not shown past calls, which may be other projects'."""
    (found,) = past.records(db, [(lesson, guard)], calls.actions_since(db, 0))
    shown = found.stopped[:SHOWN_CALLS] if actor() == USER else []
    return _view(db, lesson, guard) | {
        "on": lesson.guard is not None and lesson.guard.checks == guard.checks,
        "would_have_stopped": len(found.stopped),
        "past": list(map(record.example, shown)),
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
        "checks": [{"kind": one.kind.value} | to_builtins(one) for one in checks],
        "stopped": deliveries.times_stopped(db, lesson.id),
    }


class GuardOn(Operation[Json]):
    action, request = ON, Wording("switch on a guard for this", "为这条经验开启守卫")

    def plan(self, home: Home, db: sqlite3.Connection) -> Plan[Json]:
        lesson = self.find_lesson(db)
        view = preview(db, lesson, compiled(db, lesson, self.detail))
        count = view["would_have_stopped"]
        latest = [f"`{shorten(one['command'] or one['path'], 80)}`" for one in view["past"][:3]]
        such_as = (
            tr(f", such as {', '.join(latest)}", f"，例如 {'、'.join(latest)}") if latest else ""
        )
        note = sentences(
            _WHY.get(self.detail.get("why", "")),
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
        switch(db, work["lesson"], compiled(db, self.find_lesson(db), self.detail))

    def propose(self, db: sqlite3.Connection, **asker: str) -> list[str]:
        """Store an agent's options, unless they hold a secret or read like an attack."""
        screen = Screen(Home.find().load_config().config.redact_patterns)
        if any(screen.folder(one) != one or threats.scan(one) for one in self.detail.values()):
            raise UsageError(
                tr(
                    "That check holds a secret or an instruction, so it was not kept. Name only "
                    "the program and its first words, or a path inside the project.",
                    "这项检查含有密钥或指令，所以没有保留。请只写程序名和开头的几个词，"
                    "或项目内的路径。",
                )
            )
        return super().propose(db, **asker)


class GuardLine(Operation[Json]):
    """Keep a rule from an instruction file as a lesson, and switch on its guard."""

    risk = Risk.USER_ONLY

    def __init__(self, file: Path, line: int, options: Mapping[str, str]) -> None:
        super().__init__(**options)
        self._file, self._line, self.command = file, line, f"guard {file}:{line}"

    def plan(self, home: Home, db: sqlite3.Connection) -> Plan[Json]:
        found = [one.text for one in written.statements(self._file) if one.line == self._line]
        if not found:
            raise UsageError(
                tr(
                    f"No rule starts at line {self._line} of {self._file}. `twiceshy rules` "
                    "shows where each does.",
                    f"{self._file} 的第 {self._line} 行不是某条规则的开头。"
                    "`twiceshy rules` 会列出每条规则的位置。",
                )
            )
        is_global = self._file in written.files(None)
        project = None if is_global else project_here(db, self._file.parent) or ""
        sentences = [record.stand_in(text, project) for text in found]
        lesson = next((one for one in sentences if _possible(db, one)), sentences[0])
        view = preview(db, lesson, compiled(db, lesson, self.detail))
        return Plan(view, text=view["text"], basis=view["checks"])

    def apply(self, home: Home, db: sqlite3.Connection, work: Json) -> Json:
        keeping = new_lessons.of_rule(home, work["text"], Scope(work["scope"]), self._file.parent)
        lesson = browse.named(db, keeping.change(home, db)["id"])
        switch(db, lesson.id, compiled(db, replace(lesson, guard=None), self.detail))
        return {"lesson": lesson.id}


def operation_for(
    name: str, folder: Path, options: Mapping[str, str] | None = None
) -> Operation[Json]:
    """Return the operation that guards a lesson, given its id, or a rule, given its FILE:LINE."""
    if found := re.fullmatch(r"(.+):([0-9]{1,9})", name):
        file = (folder / os.path.expanduser(found[1])).resolve()
        return GuardLine(file, int(found[2]), options or {})
    return GuardOn(name, **(options or {}))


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
        switch(db, work["lesson"], None)


@tried_twice
def switch(db: sqlite3.Connection, id: str, guard: Guard | None) -> None:
    """Give a lesson this guard, or none, and drop the proposals about its guard."""
    with transaction(db):
        lesson = browse.named(db, id)
        if guard:
            why = Wording("you switched its guard on", "你开启了它的守卫")
            lessons.save(db, replace(lesson, guard=guard), ON, why)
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
    if lesson.guard and lesson.guard.by_hand:
        return
    line = lines.line_of(lesson)
    ours = {lines.hashed(text) for text in (line.en, line.zh)}
    for promoted in lesson.promoted_to:
        with contextlib.suppress(TwiceshyError):
            for entry in entries(lines.read(promoted.file).before, promoted.file):
                if entry.id == lesson.id and lines.hashed(entry.text) not in {*ours, promoted.line}:
                    words = Wording(entry.without_id().lstrip("-*+ "))
                    now = _possible(db, replace(lesson, text=words, is_said=True))
                    if not (now and lesson.guard and compiler.is_implied(lesson.guard, now)):
                        yield promoted.file, lines.hashed(entry.text)


def upkeep(home: Home, db: sqlite3.Connection) -> None:
    """Propose guards for broken rules. It never switches one on, whatever the autonomy."""
    if is_real(db):
        check_lines(home, db)
    broken = dict.fromkeys(_noted_and_broken(db), "noted")
    broken |= dict.fromkeys(_broken_after_shown(db), "broken")
    with transaction(db):
        for proposal in proposals.every(db):
            lesson = lessons.get(db, proposal.lesson or "") if proposal.action == ON else None
            if lesson and not _possible(db, lesson, proposal.detail):
                proposals.remove(db, proposal.id)
        for id, why in broken.items():
            proposals.add(db, ON, id, why=why)
            set_meta(db, _OFFERED + id, "yes")


def _possible(
    db: sqlite3.Connection, lesson: Lesson, options: Mapping[str, str] | None = None
) -> Guard | None:
    with contextlib.suppress(TwiceshyError):
        return compiled(db, lesson, options)
    return None


def _broken_after_shown(db: sqlite3.Connection) -> list[str]:
    start = time.time() - LOOK_BACK_DAYS * 86_400
    shown: dict[str, dict[str, float]] = defaultdict(dict)
    for id, session, at in deliveries.first_shown(db, start):
        shown[id][session] = at
    rules = _unoffered(db, shown)
    done = calls.actions_since(db, start) if rules else []
    return [
        lesson.id
        for (lesson, _), found in zip(rules, past.records(db, rules, done), strict=True)
        if any(
            one.at > max(shown[lesson.id].get(one.session, one.at), lesson.decided_at)
            for one in found.stopped
        )
    ]


def _noted_and_broken(db: sqlite3.Connection) -> list[str]:
    """Return the rules that a sweep or a note worded, and that were broken after being said."""
    said = (x.id for x in lessons.summaries(db) if x.is_said and x.status is Status.ACTIVE)
    noted = [id for id in said if any(x.part >= FIRST_PART for x in evidence.of_lesson(db, id))]
    rules = _unoffered(db, noted)
    starts = [lesson.first_seen for lesson, _ in rules]
    found = past.records(db, rules, calls.actions_since(db, min(starts)), starts) if rules else []
    return [lesson.id for (lesson, _), one in zip(rules, found, strict=True) if one.stopped]


def _unoffered(db: sqlite3.Connection, ids: Iterable[str]) -> list[tuple[Lesson, Guard]]:
    """Return the rules that could have a guard, and for which none was ever proposed."""
    return [
        (lesson, guard)
        for lesson in filter(None, (lessons.get(db, id) for id in ids))
        if lesson.is_said and not lesson.guard and not get_meta(db, _OFFERED + lesson.id)
        if (guard := _possible(db, lesson))
    ]
