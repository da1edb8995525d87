"""Where the sweep feature joins the engine."""

from twiceshy.engine.feature import Feature
from twiceshy.engine.home import Home


def _sweep_if_due(home: Home) -> None:
    from twiceshy.features.sweep import daily

    daily.sweep_if_due(home)


FEATURE = Feature("sweep", after_background_pass=_sweep_if_due)
