"""A real host's own terminal interface, with a prompt typed into it key by key."""

import contextlib
import fcntl
import json
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios
import time
from pathlib import Path

from tests.support.rig import hosts
from tests.support.rig.hosts import codex
from tests.support.rig.model import ModelServer

PATIENCE_SECONDS = 120
ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P_].*?(?:\x07|\x1b\\)|.)|\s", re.DOTALL)
# What an interface shows once it takes a prompt, without spaces.
READY = {
    "claude-code": "❯",
    "codex": "›",
    "copilot": "commands",
    "gemini": "Typeyourmessage",
    "opencode": "Askanything",
    "opencode2": "Askanything",
    "qwen": "Typeyourmessage",
}


class Terminal:
    def __init__(self, descriptor):
        self._descriptor = descriptor
        self._shown = b""

    def text(self):
        return ESCAPES.sub("", self._shown.decode(errors="replace"))

    def wait(self, is_done, seconds=PATIENCE_SECONDS):
        deadline = time.monotonic() + seconds
        while not is_done() and time.monotonic() < deadline:
            if select.select([self._descriptor], [], [], 0.2)[0]:
                with contextlib.suppress(OSError):
                    self._take(os.read(self._descriptor, 65_536))
        return is_done()

    def expect(self, is_done):
        assert self.wait(is_done), self.text()[-2000:]

    def type(self, text):
        os.write(self._descriptor, text.encode())

    def _take(self, output):
        self._shown += output
        for question, answer in ((b"\x1b[6n", "\x1b[1;1R"), (b"\x1b[c", "\x1b[?62c")):
            if question in output:
                self.type(answer)


@contextlib.contextmanager
def interface(host, turn):
    """Give the command and the variables that start a host for a person, with no first-run page."""
    with hosts.module(host).launch(turn) as headless:
        argv = headless.argv[:1]
        if host == "claude-code":
            file = Path(turn.env["HOME"], ".claude.json")
            settings = json.loads(file.read_text()) if file.exists() else {}
            settings |= {
                "hasCompletedOnboarding": True,
                "customApiKeyResponses": {"approved": ["dummy"], "rejected": []},
                "projects": {turn.project: {"hasTrustDialogAccepted": True}},
            }
            file.write_text(json.dumps(settings))
        elif host == "opencode2":
            argv.append("--standalone")
        elif host == "codex":
            argv += [*codex.flags(turn.url, turn.project), "--dangerously-bypass-hook-trust"]
        yield argv, headless.env | {"TERM": "xterm-256color"}


def typed(base, project, host, steps, prompt):
    """Type one prompt, and end the host once its Stop hook has named the transcript to us."""
    log = Path(base["HOME"], ".local/share/twiceshy/log")

    name = hosts.set_up_as(host)

    def times_named():
        return sum(file.read_text().count(f"\tgrew\t{name}\t") for file in log.glob("*"))

    at_start = times_named() + (name != "opencode")  # the others name it at the start too
    server = ModelServer(Path(project), steps, hosts.module(host).call)
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 50, 160, 0, 0))
    terminal, streams = Terminal(ours), dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with (
        interface(host, hosts.Turn(server.url, project, "", base)) as (argv, env),
        subprocess.Popen(
            argv, cwd=project, env=base | env, start_new_session=True, **streams
        ) as child,
    ):
        try:
            terminal.expect(lambda: READY[host] in terminal.text())
            terminal.wait(lambda: False, 2)  # keys that come while it starts are dropped
            terminal.type(prompt)
            terminal.expect(lambda: prompt.split()[-1] in terminal.text())
            terminal.wait(lambda: False, 1)  # or Enter is taken for part of a paste
            terminal.type("\r")
            terminal.expect(lambda: not server.pending)
            terminal.expect(lambda: times_named() > at_start)
            terminal.wait(lambda: False, 3)  # for that hook to start its pass
        finally:
            os.killpg(child.pid, signal.SIGKILL)
    return server.read
