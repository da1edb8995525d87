"""A slice of the simulated year."""

import re

import pytest

from benchmarks import year
from twiceshy.lessons import tiers

pytestmark = pytest.mark.slow


def test_a_few_months_stay_within_bounds_that_they_press_on(monkeypatch, capsys):
    monkeypatch.setattr(tiers, "HOT_LINES", 6)
    monkeypatch.setitem(year.BOUNDS, year.HOT, 6)
    assert year.main("--sessions 48 --projects 2 --weeks 16".split()) == 0
    out = capsys.readouterr().out
    assert all(f'"{action}"' in out for action in ("promote", "demote", "cool", "archive"))
    assert all(int(size) for size in re.findall(r"(\d+) \(bound", out))


def test_a_bound_that_is_passed_fails_it(monkeypatch, capsys):
    monkeypatch.setitem(year.BOUNDS, year.BRIEF, 10)
    assert year.main("--sessions 2 --projects 1 --weeks 1".split()) == 1
    assert "Week 1: brief" in capsys.readouterr().out
