"""Where the pipeline feature joins the engine."""

from twiceshy.engine.feature import Eraser, Feature


def _eraser() -> Eraser:
    from twiceshy.features.pipeline import erase

    return erase.ERASER


FEATURE = Feature("pipeline", erase=_eraser)
