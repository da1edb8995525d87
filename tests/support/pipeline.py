"""One deliverable, a script that adds up its arguments, and an honest submission for each stage."""

import json
from pathlib import Path

TASK = "A script that totals its arguments"
ITEMS = [f"A{n}" for n in range(1, 11)]
SIDES = ("correctness", "completeness", "robustness", "usability", "maintainability")
AREAS = ("extreme_input", "dependencies", "logic", "build_up", "security")
GOOD = 'import sys\nprint("total", sum(map(int, sys.argv[1:])))\n'
BROKEN = GOOD.replace("sum(", "max(")
FIXED = "import sys\nsys.set_int_max_str_digits(0)\n" + GOOD
COMMANDS = ["T1=python total.py 2 3", "T2=python total.py x", "T3=python total.py"]
RUNS = [word for command in COMMANDS for word in ("--run", command)]
LESSON = "Lift Python's limit on digits before parsing numbers of any length."


def checklist(**changes):
    items = [
        {"id": id, "text": f"Item {id}", "check": f"Try {id}", "weight": 1, "covers": ["R1"]}
        for id in ITEMS
    ]
    items[0]["weight"] = 11  # so A1 is 55% of the weight, and each other item 5%
    return {"requirements": [{"id": "R1", "text": "Adds"}], "items": items, "score": 96} | changes


def a_round(number, score=90, **changes):
    return {
        "round": number,
        "files": ["total.py"],
        "critique": dict.fromkeys(SIDES, "Looked at."),
        "defects": [],
        "scores": dict.fromkeys(ITEMS, score),
    } | changes


def cases(*more, **first):
    return {
        "cases": [
            {"id": "T1", "kind": "normal", "text": "Two", "covers": ["A1"], "output": "total 5"}
            | first,
            {"id": "T2", "kind": "error", "text": "A word", "exit": 1, "output": "ValueError"},
            {"id": "T3", "kind": "boundary", "text": "None", "output": "total 0"},
            *more,
        ]
    }


def pitfalls(**changes):
    risk = {"id": "P1", "area": "extreme_input", "severity": "medium", "text": "Huge numbers fail"}
    risk |= {"fix": "Lifted the limit", "lesson": LESSON} | changes
    return {"areas": dict.fromkeys(AREAS, "Looked at."), "risks": [risk]}


def audit(score=96, **changes):
    modules = [{"name": "Script", "files": ["./total.py"], "findings": "Sound."}]
    return {"modules": modules, "scores": dict.fromkeys(ITEMS, score)} | changes


# Each is the script as it must be by then, the submission, and its options.
STEPS = [
    (GOOD, checklist(), []),
    *((GOOD, a_round(number), []) for number in (1, 2, 3)),
    (GOOD, cases(), RUNS),
    (FIXED, pitfalls(), RUNS),
    (FIXED, audit(), []),
]
STEPS_BEFORE = {"requirements": 0, "iterate": 1, "test": 4, "pitfalls": 5, "audit": 6, "done": 7}


class Pipeline:
    """In the working directory."""

    def __init__(self, twiceshy):
        self._twiceshy = twiceshy

    def reach(self, stage, task=TASK):
        self._twiceshy("full", "start", task)
        for script, form, options in STEPS[self.status["submissions"] : STEPS_BEFORE[stage]]:
            self.write(script)
            self.submit(form, *options)
        assert self.stage == stage

    def write(self, script):
        Path("total.py").write_text(script)

    def submit(self, form, *options, status=0):
        Path("form.json").write_text(json.dumps(form))
        verb = "test" if options or {"cases", "risks", "modules"} & set(form) else "submit"
        return "".join(self._twiceshy("full", verb, "form.json", *options, status=status))

    def refused(self, form, *options, status=1):
        before = self.stage
        said = self.submit(form, *options, status=status)
        assert self.stage == before
        return said

    def report(self, start):
        (file,) = Path("outputs").glob(f"{start}*.md")
        return file.read_text("utf-8")

    @property
    def status(self):
        return self._twiceshy.json("full", "status")

    @property
    def stage(self):
        return self.status["stage"]
