"""What `init` offers after reading history: things the user seems to have said, and the sweep."""

import re
import sqlite3
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from twiceshy.core import config_files
from twiceshy.core.config import Config
from twiceshy.core.errors import TwiceshyError
from twiceshy.core.lessons import Kind, Lesson, Scope, Status
from twiceshy.core.text import tokens
from twiceshy.detect.speech import doubts, grammar, stance
from twiceshy.engine import settings
from twiceshy.engine.actor import USER, actor
from twiceshy.engine.home import Home
from twiceshy.engine.reports import views
from twiceshy.engine.reports.views import Json
from twiceshy.hosts import HOSTS
from twiceshy.lessons import stated_rules
from twiceshy.lessons.projects import project_here
from twiceshy.safety import threats
from twiceshy.store import evidence, history, lessons
from twiceshy.store.database import get_meta, set_meta

MOST_SHOWN = 10
SAMPLE = 50  # transcripts, from which the size of a sweep is estimated
_LASTING = (Kind.PREFERENCE, Kind.FACT, Kind.BETTER_APPROACH)
_PREFERS = re.compile(r"(?:(?:i|we) )?prefer\b|我们?(?:更|比较)?(?:喜欢|习惯)")
_POINTS_BACK = re.compile(
    r"\b(?:that|this|it|they|them|these|those|both)\b(?! (?:repo|project|codebase)\b)"
    r"|[这那](?:样|些|么|个(?!项目|仓库))|它"
)
_OFFERED = "sweep offered"


class Offer(NamedTuple):
    route: str
    destination: str
    tokens: int  # about, for all the history that has been read
    daily_tokens: int


def stated(home: Home, learned: list[Json], project: Path | None) -> list[Json]:
    """Return at most ten things that the user seems to have said, the active ones first.

    The active ones come from `learned`. Up to half the places go to candidates.
    """
    active = [one for one in learned if one["status"] == Status.ACTIVE]
    with home.store() as db:
        here = project_here(db, project) if project else None
        unsure = [
            one
            for one in lessons.every(db, Status.CANDIDATE)
            if actor() == USER and _is_own_words(db, one)
            if not project or one.scope is not Scope.PROJECT or here in one.projects
        ]
        unsure.sort(key=lambda one: (-one.sessions, _LASTING.index(one.kind), -one.last_seen))
        unsure = unsure[: max(MOST_SHOWN // 2, MOST_SHOWN - len(active))]
        return active[: MOST_SHOWN - len(unsure)] + views.of_lessons(db, unsure)


def _is_own_words(db: sqlite3.Connection, lesson: Lesson) -> bool:
    if not lesson.is_said or lesson.kind not in _LASTING or threats.scan(lesson.text.en):
        return False
    if not reads_as_lasting(lesson.text.en, lesson.sessions):
        return False
    seen = stated_rules.sightings(evidence.of_lesson(db, lesson.id, stated_rules.MAX_FINDINGS))
    return bool(seen) and not any(said.by_agent or one.threats for one, said in seen)


def reads_as_lasting(text: str, sessions: int) -> bool:
    """Return whether a candidate stands alone, and says that it lasts or was ordered repeatedly."""
    plain = grammar.folded(text)
    is_unfit = (
        re.search(r"[?？]|\*\*", text)  # a question, or a piece of some document
        or _POINTS_BACK.search(plain)
        or any(one.search(plain) for one in (grammar.QUESTION, grammar.FOR_NOW, grammar.SUPPOSING))
        or doubts.is_doubtful(plain)
        or stance.weight(stance.of(plain).words) < 1
    )
    signs = (grammar.FUTURE, grammar.ALWAYS, grammar.GENERAL, grammar.EVERYWHERE)
    is_meant_to_last = any(one.search(plain) for one in signs) or _PREFERS.match(plain)
    is_repeated = sessions > 1 and (grammar.DIRECTIVE.search(plain) or stance.of(plain).bans)
    return bool(is_meant_to_last or is_repeated) and not is_unfit


def was_offered(home: Home) -> bool:
    """Return whether the user has already answered the offer, here or in their settings."""
    with home.store() as db:
        is_set = home.load_config().sources["llm.daily"] != config_files.DEFAULT
        return is_set or bool(get_meta(db, _OFFERED))


def sweep_offer(home: Home) -> Offer | None:
    """Return what a daily sweep would send and where, or None if no model can be reached."""
    config = home.load_config().config
    route = config.llm_route
    if route == Config.llm_route:
        route = "claude-code" if HOSTS["claude-code"].program else ""
    if not route:
        return None
    # Only here, so that no other command loads the code that reaches a network.
    from twiceshy.features.sweep import sweeper
    from twiceshy.features.sweep.material import FRAME_TOKENS, TypedMessages
    from twiceshy.llm import routes

    try:
        model = routes.chosen(replace(config, llm_route=route))
    except TwiceshyError:
        return None
    with home.store() as db:
        paths = sorted(path for path, _ in history.read_so_far(db))
        sample, typed = paths[:: len(paths) // SAMPLE + 1], TypedMessages(home, db, config)
        texts = (one.text for path in sample for one in typed.messages(path))
        size = sum(tokens(text) + FRAME_TOKENS for text in texts) * len(paths) // (len(sample) or 1)
    size = sweeper.estimate(size, model)
    return Offer(route, model.destination, round(size, 2 - len(str(size))), config.llm_daily_tokens)


def answer_offer(home: Home, offer: Offer, *, agrees: bool) -> None:
    with home.store() as db:
        for key, value in (("llm.route", offer.route), ("llm.daily", "on")) if agrees else ():
            settings.apply(home, db, settings.plan_set(home, key, value))
        set_meta(db, _OFFERED, "1")
