"""The operations that decide whether a lesson holds, and where."""

import sqlite3
import time
from abc import abstractmethod
from functools import partial

from msgspec.structs import replace

from twiceshy.core.errors import UsageError
from twiceshy.core.language import Wording, tr
from twiceshy.core.lessons import Lesson, Scope
from twiceshy.engine.home import Home
from twiceshy.engine.operation import Operation, Plan, sentences
from twiceshy.engine.reports import changes, views
from twiceshy.lessons import conflicts, decisions
from twiceshy.lessons.related import REPEATED, Why
from twiceshy.store import lessons
from twiceshy.store.database import transaction
from twiceshy.store.proposals import Proposal
from twiceshy.store.retry import tried_twice

_WHY = {
    Why.RECORDED: Wording(
        "An agent recorded this. Accept it, and every new session gets it.",
        "这是智能体记录的。接受后，每个新会话都会收到它。",
    ),
    Why.JUDGED: Wording(
        "A model takes this for a lasting rule. Accept it if it is one.",
        "模型认为这是一条长期规则。如果确实是，请接受。",
    ),
    Why.ASKED: Wording(
        "You asked to remember this, but it may not stand alone. Accept it if it does.",
        "你要求记住它，但它单独看可能不完整。如果没问题，请接受。",
    ),
    Why.UNCHECKED: Wording(
        "A model noted this, but {doubt}. Accept it only if it is right.",
        "这是模型记下的，但{doubt}。确认无误再接受。",
    ),
    Why.REPEATED: Wording(
        f"You said this in at least {REPEATED} sessions. Accept it, and you need not say it again.",
        f"你至少在 {REPEATED} 个会话中说过这句话。接受后就不必再说了。",
    ),
    Why.TWO_PROJECTS: Wording(
        "You said this in more than one project. Accept it to make it a rule for every project.",
        "你在不止一个项目中说过这句话。接受后，它将适用于所有项目。",
    ),
    Why.CONFLICT: Wording(
        "It may contradict {other}. Accept it to put it in that one's place; reject to leave both "
        "as they are.",
        "它可能与 {other} 矛盾。接受则用它取代那一条；拒绝则两条都保持原样。",
    ),
}


class LessonChange(Operation[None]):
    """A change to one stored lesson. It is planned by trying it and rolling it back."""

    @abstractmethod
    def change(self, home: Home, db: sqlite3.Connection, lesson: Lesson) -> None:
        """Change the lesson, inside a transaction."""

    def why(self, db: sqlite3.Connection, lesson: Lesson) -> str:
        """Return why twiceshy proposes this, if it does."""
        return ""

    def plan(self, home: Home, db: sqlite3.Connection) -> Plan[None]:
        lesson = self.find_lesson(db)
        readable = (views.text_of(lesson), self.detail.get("text", ""))
        change = partial(self.change, home, db, lesson)
        note, diff = changes.foreseen_with_files(home, db, lesson, change, readable)
        return Plan(None, sentences(self.why(db, lesson), note), diff, lesson=lesson)

    @tried_twice
    def apply(self, home: Home, db: sqlite3.Connection, work: None) -> None:
        with transaction(db):
            self.change(home, db, self.find_lesson(db))


class Reject(LessonChange):
    action, request = "reject", Wording("reject this", "拒绝这条经验")

    def change(self, home: Home, db: sqlite3.Connection, lesson: Lesson) -> None:
        decisions.reject(db, lesson, home.load_config().config)


class _Approval(LessonChange):
    """Make a lesson active, in place of the lesson `other` if the detail names one."""

    def change(self, home: Home, db: sqlite3.Connection, lesson: Lesson) -> None:
        if not (lesson.is_said or lesson.edited or lesson.fix):
            raise UsageError(
                tr(
                    f"No fix is known for {lesson.id} yet, so there is nothing to tell an agent. "
                    "If you know one, state it with `twiceshy remember`.",
                    f"{lesson.id} 还没有已知的修复办法，所以没有什么可以告诉智能体。"
                    "如果你知道怎么修复，请用 `twiceshy remember` 记下来。",
                )
            )
        if other := lessons.get(db, self.detail.get("other", "")):
            conflicts.overrule(db, other, conflicts.meeting_places(lesson, other), by=lesson.id)
        decisions.accept(db, lesson, home.load_config().config)

    def why(self, db: sqlite3.Connection, lesson: Lesson) -> str:
        if "why" not in self.detail:
            return ""
        other = lessons.get(db, self.detail.get("other", ""))
        quoted = other and views.text_of(other)
        named = other and tr(f'{other.id}, "{quoted}"', f"{other.id}“{quoted}”")
        return str(_WHY[Why(self.detail["why"])]).format(other=named, doubt=lesson.reason)


class Accept(_Approval):
    action, request = "accept", Wording("accept this", "接受这条经验")

    def decline(self, home: Home, db: sqlite3.Connection, proposal: Proposal) -> None:
        Reject(self.lesson).apply(home, db, None)


class Replace(_Approval):
    action, request = "replace", Wording("put this in another's place", "用它取代另一条经验")


class Widen(_Approval):
    action, request = "widen", Wording("make this global", "把它用于所有项目")

    def change(self, home: Home, db: sqlite3.Connection, lesson: Lesson) -> None:
        super().change(home, db, replace(lesson, scope=Scope.GLOBAL))


class Withdraw(LessonChange):
    action, request = "withdraw", Wording("drop this", "停用这条经验")

    def change(self, home: Home, db: sqlite3.Connection, lesson: Lesson) -> None:
        conflicts.withdraw(db, lesson, time.time())

    def why(self, db: sqlite3.Connection, lesson: Lesson) -> str:
        quote = self.detail.get("quote")
        return sentences(
            tr(
                "You may have taken this back. Accept to drop it.",
                "你可能已收回了它。接受则停用它。",
            ),
            quote and tr(f'You said: "{quote}"', f"你当时说：“{quote}”"),
        )
