"""Some hosts also load other hosts' skills and instruction files."""

import pytest

from tests.support.product import twiceshy
from twiceshy.hosts import HOSTS

__all__ = ["twiceshy"]

RULE = "Prices are whole cents."
EVERY_HOST = [f"--host={name}" for name in HOSTS]


@pytest.mark.parametrize("host", ["copilot", "opencode"])
def test_beside_every_other_host_it_reads_our_skill_and_a_rule_once(
    twiceshy, project, drive, monkeypatch, host
):
    monkeypatch.chdir(project)
    twiceshy("init", *EVERY_HOST, "--no-history", "--yes")
    twiceshy("init", *EVERY_HOST, "--project", "--no-history", "--yes")
    twiceshy("promote", twiceshy.remember(RULE, project), "--yes")
    read = drive(host, project, ["true"]).read[1]
    twiceshy.wait_for_hosts()
    assert (read.count("<name>twiceshy</name>"), read.count(RULE)) == (1, 1)
