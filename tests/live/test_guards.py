"""Guards in the real hosts: the call does not happen, and the model reads why."""

from tests.live.test_loop import RIGHT, WRONG, turn
from tests.support.product import host, twiceshy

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
