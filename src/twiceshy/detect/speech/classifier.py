"""Scoring text as a rule or a correction, with three linear models over n-grams.

`training/train.py` makes the weights.
"""

import gzip
import math
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import msgspec

from twiceshy.detect.speech.features import features

WEIGHTS_FILE = "weights.json.gz"
BIAS = ""
SCALE = 100  # weights are kept as whole numbers


class Models(NamedTuple):
    rule: Mapping[str, int]  # is this clause a standing rule?
    message: Mapping[str, int]  # is there one somewhere in this message?
    correction: Mapping[str, int]  # is this message a complaint about the last result?


@cache
def trained() -> Models:
    packed = files(__package__).joinpath(WEIGHTS_FILE).read_bytes()
    return Models(*msgspec.json.decode(gzip.decompress(packed), type=list[dict[str, int]]))


def score(weights: Mapping[str, int], text: str) -> float:
    """Return a model's score for the text, as log-odds: 0 means as likely as not."""
    seen = features(text)
    total = sum(filter(None, map(weights.get, seen))) / math.sqrt(len(seen))
    return (weights[BIAS] + total) / SCALE
