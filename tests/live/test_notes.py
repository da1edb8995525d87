"""A note written in a real host's terminal reaches another host. A headless run is not asked."""

import pytest

from tests.support import rig
from tests.support.product import twiceshy
from tests.support.rig import hosts, terminal

__all__ = ["twiceshy"]

SAID = "add paging. oh and dont touch vendor, its copied in"
RULE = "Do not edit vendor; it is copied in."
REPLY = {"say": f'Done.\n\n📌 {RULE} ← "dont touch vendor, its copied in"'}
REQUEST = "ONE SENTENCE THAT STANDS ALONE"


@pytest.mark.parametrize("host", terminal.READY)
def test_a_note_reaches_another_host(twiceshy, home, project, drive, host):
    other = "codex" if host == "claude-code" else "claude-code"
    twiceshy.install(hosts.set_up_as(host), other)
    read = rig.ask("terminal", home=home, project=project, host=host, steps=[REPLY], prompt=SAID)
    twiceshy.wait_for_hosts()
    if host == "copilot":  # it writes its transcript after its Stop hook, and we have killed it
        twiceshy("learn")
    assert read["1"].count(REQUEST) == 1
    told = drive(other, project, []).read[1]
    twiceshy.wait_for_hosts()
    assert (RULE in told, REQUEST in told) == (True, False)


@pytest.mark.parametrize("host", hosts.NAMES)
def test_a_headless_run_is_not_asked(twiceshy, project, drive, host):
    twiceshy.install(hosts.set_up_as(host))
    twiceshy.remember(RULE, project)
    told = drive(host, project, []).read[1]
    twiceshy.wait_for_hosts()
    assert (RULE in told, REQUEST in told) == (True, False)
