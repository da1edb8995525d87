"""`full run` with the real hosts, under the permissions that their own settings give."""

import json
import shlex
from pathlib import Path

import pytest

from tests.support import rig
from tests.support.pipeline import BROKEN, GOOD, LESSON, RUNS, STEPS, TASK, Pipeline, cases
from tests.support.product import host, twiceshy
from twiceshy.features.pipeline.folder import SUBMISSION

__all__ = ["host", "twiceshy"]


def submitting(form, options):
    verb = "test" if options else "submit"
    return [
        {"write": {"path": SUBMISSION, "text": json.dumps(form) + "\n"}},
        {"shell": shlex.join(["twiceshy", "full", verb, SUBMISSION, *options])},
    ]


def writing(script):
    return [{"write": {"path": "total.py", "text": script}}]


@pytest.fixture
def run(real_hosts, home, project):
    def run(host, steps, permissions, *arguments):
        (home / ".claude").mkdir()
        (home / ".claude/settings.json").write_text(json.dumps({"permissions": permissions}))
        argv = ["twiceshy", "full", "run", *arguments, "--host", host, "--json"]
        done = rig.ask("driven", home=home, project=project, host=host, argv=argv, steps=steps)
        assert done["stdout"], done["stderr"]
        return json.loads(done["stdout"]), done["read"]

    return run


def test_a_host_completes_the_pipeline_and_a_false_claim_is_refused(twiceshy, run, host, project):
    rule = twiceshy.remember("Never mock the database in a test.", project)
    steps = writing(GOOD)
    for _, form, options in STEPS[:4]:
        steps += submitting(form, options)
    steps += [*writing(BROKEN), *submitting(cases(), RUNS), {"say": "The tests pass."}]
    paused = len(steps)
    for script, form, options in STEPS[4:]:
        steps += writing(script) + submitting(form, options)
    allowed = {"allow": ["Edit", "Write", "Bash(twiceshy full:*)"]}

    report, read = run(host, [*steps, {"say": "Done."}], allowed, TASK)

    assert (report["stage"], report["calls"], report["submissions"]) == ("done", 2, 8)
    assert len([file for file in report["reports"] if Path(file).exists()]) == 7
    # In the shell, even a sandboxed one; and then in the next session's prompt.
    for request in (read[str(paused)], read[str(paused + 1)]):
        assert "T1 was claimed to pass" in request
        assert f"[{rule}]" in request
    assert LESSON in [one["text"] for one in twiceshy.lessons() if one["status"] == "candidate"]


@pytest.mark.parametrize(
    "rules",
    [
        {"allow": ["Write", "Bash(twiceshy full:*)"], "deny": ["Bash(*python total.py*)"]},
        {"allow": ["Write", "Bash(twiceshy full submit:*)"]},
    ],
    ids=["denied", "only submit is allowed"],
)
def test_the_hosts_permission_check_sees_the_test_commands(
    twiceshy, run, project, monkeypatch, rules
):
    monkeypatch.chdir(project)
    Pipeline(twiceshy).reach("test")
    (project / "total.py").write_text(f"open('ran', 'w')\n{GOOD}")

    steps = [*submitting(cases(), RUNS), {"say": "Not permitted."}]
    report, read = run("claude-code", steps, rules, "--calls=1")

    assert (report["stage"], report["submissions"]) == ("test", 4)
    assert ("has been denied" if "deny" in rules else "approval") in read["3"]
    assert not (project / "ran").exists()
