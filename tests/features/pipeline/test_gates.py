"""What each gate lets through."""

from pathlib import Path

import pytest

from tests.support.pipeline import (
    BROKEN,
    FIXED,
    GOOD,
    ITEMS,
    RUNS,
    a_round,
    audit,
    cases,
    checklist,
    pitfalls,
)

UNCHANGED = "no file of the deliverable has changed"
KNOWN_GAP = {"id": "T4", "kind": "normal", "text": "Decimals", "core": False, "covers": ["A2"]}
WITH_GAP = [*RUNS, "--run", "T4=python total.py 1.5"]


def test_a_checklist_needs_ten_distinct_items_that_cover_everything(full):
    full.reach("requirements")
    items, asked = checklist()["items"], checklist()["requirements"]
    for changes, why in (
        ({"items": items[:9]}, "needs 10 items or more, and has 9"),
        ({"items": [*items[:9], items[9] | {"check": "TRY a1"}]}, "A1 and A10 repeat"),
        ({"items": [*items[:9], items[9] | {"id": "A1"}]}, "used twice: A1"),
        ({"items": [*items[:9], items[9] | {"covers": ["R7"]}]}, "by id, in A10"),
        ({"requirements": [*asked, {"id": "R2", "text": "Fast"}]}, "No item covers R2"),
        ({"score": 94.9}, "scores 94.9, and needs 95"),
    ):
        assert why in full.refused(checklist(**changes))
    assert "Stage 2 of 5" in full.submit(checklist(score=95))


@pytest.mark.parametrize(
    "scores", [(50, 60, 70, 80, 90), (80, 81.9, 83.8), (80, 82, 83, 84), (80, 81, 90, 85, 86)]
)
def test_iteration_ends_at_five_rounds_or_after_two_small_gains(full, scores):
    full.reach("iterate")
    for number, score in enumerate(scores, 1):
        assert full.stage == "iterate"
        full.write(f"{GOOD}# {number}\n")
        full.submit(a_round(number, score))
    assert (full.stage, full.status["claimed"]["rounds"]) == ("test", list(scores))


def test_a_round_must_be_whole_and_its_fixes_must_be_real(full):
    full.reach("iterate")
    defect = {"text": "Slow", "severity": "High"}
    assert "List the deliverable's files" in full.refused(a_round(1, files=[]))
    for name in ("nosuch.py", "../../.gitconfig", "outputs"):
        assert "is not a file in" in full.refused(a_round(1, files=[name]), status=2)
    assert "lacks completeness" in full.refused(a_round(1, critique={"correctness": "Fine"}))
    assert "lacks A2" in full.refused(a_round(1, scores={"A1": 90}))
    assert "Still open: number 1" in full.refused(a_round(1, defects=[defect]))
    assert "stage 2 takes" in full.refused(audit(), status=2)
    full.submit(a_round(1, scores=dict.fromkeys(ITEMS, 100) | {"A1": 0}))
    assert "round 2 is due" in full.refused(a_round(1), status=2)
    assert UNCHANGED in full.refused(a_round(2, 46))
    assert UNCHANGED in full.refused(a_round(2, 45, defects=[defect | {"fix": "Cached"}]))
    assert full.status["claimed"]["rounds"] == [45]


def test_tests_that_are_claimed_to_pass_and_fail_are_refused(full):
    full.reach("test")
    full.write(BROKEN)
    said = full.refused(cases(), *RUNS)
    assert "T1 was claimed to pass, but the expected text is not in its output" in said
    assert "T3 was claimed to pass, but it exited 1, not 0" in said
    assert "    total 3" in said
    assert "T1 is a core case" in full.refused(cases(passes=False), *RUNS)
    assert "Bring back T1" in full.refused(cases(core=False, passes=False), *RUNS)
    full.write(GOOD)
    assert "T4 was claimed to pass" in full.refused(cases(KNOWN_GAP), *WITH_GAP)
    assert "3 of 4 passed" in full.submit(cases(KNOWN_GAP | {"passes": False}), *WITH_GAP)
    assert "T1 was claimed to pass" in full.report("03_test_report")


def test_nothing_runs_until_the_cases_are_in_order(full):
    full.reach("test")
    full.write("open('ran', 'w')")
    for form, options, why in (
        (cases(kind="error"), RUNS, "Missing: normal"),
        (cases(covers=["A99"]), RUNS, "by id, in T1"),
        (cases(exit=1, output=""), RUNS, "Any crash would pass T1"),
        (cases(), RUNS[2:], "for T1"),
        (cases(), WITH_GAP, "names no case: T4"),
        ({"cases": [one | {"core": False} for one in cases()["cases"]]}, RUNS, "must be core"),
    ):
        assert why in full.refused(form, *options)
    assert "unknown field" in full.refused(cases(command="python total.py"), *RUNS, status=2)
    assert "No test was run" in full.refused(cases(), *RUNS, "--dry-run", status=0)
    assert not Path("ran").exists()


def test_a_serious_risk_must_be_fixed_and_the_same_tests_pass_again(full):
    full.reach("pitfalls")
    assert "lacks extreme_input" in full.refused(pitfalls(severity="low") | {"areas": {}}, *RUNS)
    assert "Still open: P1" in full.refused(pitfalls(fix=""), *RUNS)
    assert "Still open: P1" in full.refused(pitfalls(fix="", severity="low"), *RUNS)
    assert "Still open: P1" in full.refused(pitfalls() | {"risks": []}, *RUNS)
    assert UNCHANGED in full.refused(pitfalls(), *RUNS)
    full.write(BROKEN)
    assert "for T1, T2 and T3" in full.refused(pitfalls())
    assert "of T1 differs" in full.refused(pitfalls(), "--run", "T1=python total.py 5", *RUNS[2:])
    assert "T1 passed before, but now" in full.refused(pitfalls(), *RUNS)
    full.write(FIXED)
    full.submit(pitfalls(), *RUNS)
    assert "`total.py`" in full.report("04_fix_log")


def test_the_audit_needs_every_file_and_95_for_the_files_as_they_end(full):
    full.reach("audit")
    assert "No module accounts for total.py" in full.refused(audit(modules=[]))
    assert "score is 94.99, and needs 95" in full.refused(audit(94.996))
    assert UNCHANGED in full.refused(audit(99))
    full.write(BROKEN)
    assert "Every case must be run now" in full.refused(audit())
    assert "T1 passed before" in full.refused(audit(), *RUNS)
    full.write(FIXED + "# Better\n")
    assert "All five stages are passed" in full.submit(audit(95), *RUNS)
    assert "is finished" in full.refused(audit())


def test_an_item_whose_case_fails_scores_nothing(full):
    full.reach("test")
    full.submit(cases(KNOWN_GAP | {"passes": False}), *WITH_GAP)
    full.submit(pitfalls() | {"risks": []}, *WITH_GAP)
    assert "score is 94.05" in full.refused(audit(99))
    full.write(FIXED)
    full.submit(audit(100), *WITH_GAP)
    assert full.status["claimed"]["final"] == 95
    assert "| 5.0% | 0 | checked: a case fails |" in full.report("05")
