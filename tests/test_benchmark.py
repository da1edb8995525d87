"""The benchmark at a tiny size. Its times are not judged here."""

import re

import pytest

from benchmarks import speed
from benchmarks.history import History
from tests.support.product import Twiceshy

pytestmark = pytest.mark.slow


def test_every_part_runs_and_a_miss_fails_it(monkeypatch, capsys):
    monkeypatch.setattr(speed, "LEARNING", 0)
    assert speed.main("--lessons 3 --megabytes 1 --transcripts 2 --rounds 1".split()) == 1
    out = capsys.readouterr().out
    for name in ("hook after a known failure", "twiceshy list", "page /lessons", "pass after a"):
        assert re.search(rf"\n  {name}.* \d+\.\d\d  [\d,]+ ms", out)
    assert re.search(r"\n  1 MB .* MB of memory  MISSES 0\n", out)
    assert "With 2 transcripts read" in out


def test_its_history_reads_cleanly_and_has_the_stated_proportions(home):
    History(home).write(10e6)
    report = Twiceshy(home).json("learn")
    assert report["skipped_lines"] == 0
    assert report["commands"] == pytest.approx(650, rel=0.4)
    assert report["failures"] == pytest.approx(report["commands"] / 10, rel=0.4)
