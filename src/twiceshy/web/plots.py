"""Columns for a plot, in percentages, so that it fits any width with its labels unscaled."""

import math
from collections.abc import Sequence
from typing import NamedTuple

MOST_LABELS = 5


class Value(NamedTuple):
    label: str
    amount: float | None  # None where nothing was measured
    title: str
    is_faint: bool = False


class Column(NamedTuple):
    value: Value
    left: float
    width: float
    height: float
    is_labelled: bool


class Plot(NamedTuple):
    columns: list[Column]
    top: float


def columns(values: Sequence[Value]) -> Plot:
    top = _round_up(max((one.amount or 0 for one in values), default=0))
    slot, step = 100 / len(values), math.ceil(len(values) / MOST_LABELS)
    return Plot(
        [
            Column(
                value,
                left=round(slot * (place + 0.16), 2),
                width=round(slot * 0.68, 2),
                height=round(max(100 * (value.amount or 0) / top, 1), 2),
                is_labelled=(len(values) - 1 - place) % step == step // 2,
            )
            for place, value in enumerate(values)
        ],
        top,
    )


def _round_up(amount: float) -> float:
    """Round up to a round number whose half is round too, for the top of the axis."""
    unit = 10.0 ** math.floor(math.log10(max(amount, 1)))
    return next(n * unit for n in (1, 2, 3, 4, 6, 8, 10) if n * unit >= amount)
