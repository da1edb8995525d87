"""Cursor, through the commands that `init` gives it. The payloads are written from its docs."""

import json
import os
import select
import subprocess

import pytest

from tests.support.product import PATIENCE_SECONDS
from twiceshy.hosts import HOSTS

HOST = HOSTS["cursor"]
WRONG, RIGHT = "helm list --everywhere", "helm list --all-namespaces"
ERROR = "Error: unknown flag: --everywhere"
SECRET = "ghp_" + "Zq7Lm2Xv9Rt4" * 3


class Chat:
    def __init__(self, folder, id):
        self.ids = {"conversation_id": id, "workspace_roots": [str(folder)]}
        self.ids |= {"cursor_version": "3.1.0", "user_email": "lin@orchard.example"}
        self._running, self._calls = [], 0

    def fire(self, event, env=None, **fields):
        """Return the hook's answer, without waiting for what it has started."""
        hooks = json.loads((HOST.folder / "hooks.json").read_text())["hooks"]
        ended, inherited = os.pipe()
        self._running.append(ended)
        done = subprocess.run(
            hooks[event][-1]["command"],
            shell=True,
            input=b"\xef\xbb\xbf" + json.dumps(self.ids | fields).encode(),
            env=os.environ | (env or {}),
            pass_fds=[inherited],
            capture_output=True,
            check=True,
        )
        os.close(inherited)
        return json.loads(done.stdout)

    def shell(self, event, command, **fields):
        self._calls += 1
        id = f"{self.ids['conversation_id']}-{self._calls}"
        call = {"tool_name": "Shell", "tool_input": {"command": command}, "tool_use_id": id}
        return self.fire(event, **call, **fields)

    def ran(self, command, code=0, output="", **fields):
        result = json.dumps({"exitCode": code, "stdout": output})
        return self.shell("postToolUse", command, tool_output=result, **fields)

    def wait(self):
        while self._running:
            with open(self._running.pop(), "rb") as ended:
                assert select.select([ended], [], [], 3 * PATIENCE_SECONDS)[0]


@pytest.fixture
def chat(twiceshy, shop):
    twiceshy.install("cursor")
    first = Chat(shop, "first")
    yield first
    first.wait()


def test_a_turn_is_learned_from_and_its_lessons_come_back(twiceshy, shop, chat):
    assert chat.fire("beforeSubmitPrompt", prompt="以后所有金额都用整数分来存。") == {}
    chat.shell("postToolUseFailure", WRONG, failure_type="error", error_message=ERROR)
    assert (chat.ran(RIGHT), chat.fire("stop", status="completed")) == ({}, {})
    chat.wait()
    assert list((twiceshy.data / "recorded").iterdir()) == []
    (mistake,) = (one for one in twiceshy.lessons() if one["kind"] == "command_failure")
    assert (mistake["status"], mistake["evidence"][0]["host"]) == ("active", "cursor")
    assert next(one for one in twiceshy.json("status")["hosts"] if one["last_hook"])["installed"]

    later = Chat(shop, "later")
    assert "整数分" in later.fire("sessionStart")["additional_context"]
    assert "--all-namespaces" in later.ran(WRONG, 1, ERROR)["additional_context"]
    later.wait()
    twiceshy("guard", mistake["id"], "--yes")
    assert later.shell("preToolUse", WRONG)["permission"] == "deny"
    assert later.shell("preToolUse", RIGHT) == {}
    (twiceshy.data / "twiceshy-hook.sh").unlink()
    assert later.shell("preToolUse", WRONG) == {}
    later.wait()


def test_what_waits_for_the_turns_end_is_redacted_and_private(twiceshy, chat):
    chat.ran(f"gh auth login --token {SECRET}", 1, f"bad token {SECRET}\n" + "line\n" * 50_000)
    chat.wait()
    (file,) = (twiceshy.data / "recorded").iterdir()
    assert (b"gh auth login" in file.read_bytes(), file.stat().st_mode & 0o777) == (True, 0o600)
    written = b"".join(twiceshy.written().values())
    assert (SECRET.encode() in written, b"lin@orchard" in written) == (False, False)


def test_nothing_is_kept_of_a_denied_call_a_switched_off_session_or_an_excluded_project(
    twiceshy, shop, chat
):
    chat.shell("postToolUseFailure", WRONG, failure_type="permission_denied", error_message="No.")
    chat.ran(RIGHT, env={"TWICESHY_OFF": "1"})
    twiceshy("config", "set", "privacy.exclude_projects", f"[{shop}]", "--yes")
    chat.ran(RIGHT)
    chat.wait()
    assert list((twiceshy.data / "recorded").iterdir()) == []


def test_the_users_own_hooks_stay_and_their_file_comes_back(twiceshy):
    theirs = '{\r\n\t"version": 1, // mine\r\n\t"hooks": {"stop": [{"command": "./bell"}]}\r\n}'
    HOST.folder.mkdir()
    (file := HOST.folder / "hooks.json").write_bytes(theirs.encode())
    twiceshy.install("cursor")
    once = file.read_text()
    twiceshy.install("cursor")
    assert (file.read_text(), once.count("./bell"), once.count("twiceshy-hook")) == (once, 1, 8)
    twiceshy("uninstall", "--yes")
    assert file.read_bytes() == theirs.encode()
    file.write_text('{"hooks": {"stop": {}}}')
    assert "left alone" in twiceshy("init", "--host=cursor", "--yes", status=1).err


def test_an_event_whose_turn_never_ended_is_deleted_in_time(twiceshy):
    twiceshy.install("cursor")
    (folder := twiceshy.data / "recorded").mkdir()
    for name in ("old.1", "new.2"):
        (folder / name).write_text("{}")
    os.utime(folder / "old.1", (1, 1))
    twiceshy("learn")
    assert [one.name for one in folder.iterdir()] == ["new.2"]
