"""Guards in the real hosts: the call does not happen, and the model reads why."""

import pytest

from tests.live.test_loop import RIGHT, WRONG, turn
from tests.support.product import git, host, twiceshy
from tests.support.rig.hosts import NAMES, set_up_as
from twiceshy.hook import wire

__all__ = ["host", "turn", "twiceshy"]


def test_a_guard_stops_a_command_and_nothing_is_learned_from_that(twiceshy, turn, host, project):
    turn(host, [WRONG, RIGHT])
    (lesson,) = twiceshy.lessons()
    twiceshy("guard", lesson["id"], "--yes")
    run = turn(host, [f"touch stopped && {WRONG}", f"touch passed && {RIGHT}"])
    assert [(project / name).exists() for name in ("stopped", "passed")] == [False, True]
    reason = f"[twiceshy guard {lesson['id']}] Nothing in this call ran"
    assert reason not in run.read[1]
    assert "DEPOT=north" in run.read[2].partition(reason)[2]
    assert f"[twiceshy {lesson['id']}]" not in run.read[3]  # no hint, as after a failure
    assert [(one["id"], one["count"]) for one in twiceshy.lessons()] == [(lesson["id"], 1)]
    assert [one["stopped"] for one in twiceshy.json("guard")] == [1]


def test_a_guard_stops_an_edit(twiceshy, turn, host, project):
    id = twiceshy.remember("Never edit dist/", project)
    twiceshy("guard", id, "--yes")
    (project / "dist").mkdir()
    (project / "dist/app.js").write_text("built\n")
    steps = [
        {"read": "dist/app.js"},
        {"edit": {"path": "dist/app.js", "old": "built", "new": "changed"}},
        {"write": {"path": "dist/new.js", "text": "new\n"}},
        {"write": {"path": "app.js", "text": "source\n"}},
    ]
    run = turn(host, steps)
    assert {file.name: file.read_text() for file in (project / "dist").iterdir()} == {
        "app.js": "built\n"
    }
    assert (project / "app.js").exists()
    reason = f"[twiceshy guard {id}]"
    assert reason not in run.read[2]
    assert "Never edit dist/" in run.read[3].partition(reason)[2]
    assert [one["id"] for one in twiceshy.lessons()] == [id]
    assert [one["stopped"] for one in twiceshy.json("guard")] == [2]


@pytest.mark.parametrize("name", NAMES)
def test_each_kind_stops_its_call_and_lets_the_corrected_one_through(
    twiceshy, project, drive, name
):
    rules = {
        "command": "Never run git stash.",
        "branch": "Never commit to main.",
        "read": "Never read vault/",
        "edit": "Never edit dist/",
        "order": "Always run `./check.sh` before `git tag`.",
        "finish": "Always run `./check.sh` before finishing.",
    }
    twiceshy.install(set_up_as(name))
    ids = {kind: twiceshy.remember(rule, project) for kind, rule in rules.items()}
    for id in ids.values():
        twiceshy("guard", id, "--yes")
    git(project, "switch", "-C", "main")
    for folder in ("vault", "dist"):
        (project / folder).mkdir()
    (project / "vault/code.txt").write_text("marmalade\n")
    (project / "open.txt").write_text("quince\n")
    (project / "check.sh").write_text("#!/bin/sh\n")
    (project / "check.sh").chmod(0o755)
    steps = [
        *("touch stopped1; git stash", "touch stopped2; git commit -m a"),
        "touch passed1; git switch -c topic && git commit --allow-empty -m a",
        *({"read": "vault/code.txt"}, {"read": "open.txt"}),
        *({"write": {"path": path, "text": "a\n"}} for path in ("dist/a.txt", "passed2")),
        *("touch stopped3; git tag v1", "./check.sh", "touch passed3; git tag v1"),
        {"write": {"path": "passed4", "text": "a\n"}},
        {"say": "Done."},
    ]
    is_sent_back = name in wire.SEND_BACK_HOSTS
    steps += [{"say": "Done, and still unchecked."}] * is_sent_back
    try:
        read = drive(name, project, steps).read
    finally:
        twiceshy.wait_for_hosts()
    assert sorted(file.name for file in project.glob("*ed[0-9]")) == [f"passed{n}" for n in "1234"]
    assert not (project / "dist/a.txt").exists()
    last = read[max(read)]
    assert ("quince" in last, "marmalade" in last) == (True, False)
    stopped = {kind for kind, id in ids.items() if f"[twiceshy guard {id}]" in last}
    assert stopped == set(rules) - (set() if is_sent_back else {"finish"})
    counts = {one["lesson"]: one["stopped"] for one in twiceshy.json("guard")}
    assert counts[ids["finish"]] == is_sent_back
    assert [one["text"] for one in twiceshy.lessons() if one["id"] not in ids.values()] == []
