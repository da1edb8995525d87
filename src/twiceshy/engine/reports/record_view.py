"""A lesson's record and impact, as `--json` gives them."""

from typing import Any

import msgspec

from twiceshy.core import config_files
from twiceshy.core.config import Config
from twiceshy.core.errors import TwiceshyError
from twiceshy.core.lessons import Lesson, Rate
from twiceshy.engine.home import Home
from twiceshy.lessons import impact, outcomes


def settings() -> Config:
    """Return the config, or the defaults if it is broken, so that lessons can still be read."""
    try:
        return config_files.load(Home.find().config_file).config
    except TwiceshyError:
        return Config()


def of_verdict(lesson: Lesson) -> dict[str, Any]:
    """Return the lesson's claim, tally and verdict. All are null for a lesson someone stated."""
    verdict = {"name": lesson.verdict, "reason": str(lesson.grounds)}
    return {
        "claim": msgspec.to_builtins(lesson.claim),
        "tally": msgspec.structs.asdict(lesson.tally) if lesson.tally else None,
        "verdict": verdict if lesson.verdict else None,
    }


def of_outcomes(lesson: Lesson) -> dict[str, Any]:
    record = lesson.outcomes
    rate = {
        "before": _of_rate(record.before),
        "after": _of_rate(record.after),
        "too_early": outcomes.is_too_early(record.after),
        "least_opportunities": outcomes.LEAST_OPPORTUNITIES,
    }
    return {
        "shown": record.shown,
        "helped": record.helped,
        "recurred": record.recurred,
        "failed": record.failed,
        "fix_is_visible": record.fix_is_visible,
        "rate": rate if record.before.opportunities or record.after.opportunities else None,
    }


def _of_rate(rate: Rate) -> dict[str, int]:
    return {"mistakes": rate.mistakes, "opportunities": rate.opportunities}


def of_impact(lesson: Lesson, config: Config) -> dict[str, Any]:
    parts = impact.parts(lesson, config) if config.impact else []
    return {
        "impact": impact.score(lesson, config),
        "impact_threshold": config.impact_threshold,
        "impact_parts": {
            name: {"points": points, "weight": round(weight, 3), "why": str(why)}
            for name, points, weight, why in parts
        },
    }
