"""Give an agent of your own a memory: `python examples/own_agent.py`.

A fixed plan stands in for the model, and everything happens in a temporary folder.
"""

import os
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

import twiceshy

TOOL = """import sys
if "--depot" not in sys.argv:
    sys.exit("error: unrecognized arguments: --store")
print("12 crates")
"""
WRONG, RIGHT = "python3 stock.py count --store north", "python3 stock.py count --depot north"


def run_session(folder, prompt, commands):
    common = {"agent": "stock-bot", "session": uuid.uuid4().hex, "folder": folder}

    def report(**fields):
        event = {**common, "id": uuid.uuid4().hex, **fields}
        if advice := twiceshy.recall(event):
            print(advice)  # a real agent adds this to its model's context
        twiceshy.record(event)

    print(f"\n> {prompt}")
    report(type="prompt", text=prompt)
    for command in commands:
        argv = [sys.executable, *command.split()[1:]]
        done = subprocess.run(argv, cwd=folder, capture_output=True, text=True)
        output = done.stdout + done.stderr
        print(f"$ {command}\n{output}", end="")
        report(type="command", command=command, exit_code=done.returncode, output=output)


with tempfile.TemporaryDirectory() as scratch:
    os.environ["TWICESHY_HOME"] = f"{scratch}/data"  # leave this out to share your own lessons
    Path(scratch, "stock.py").write_text(TOOL)
    run_session(scratch, "Count the stock.", [WRONG, RIGHT])
    run_session(scratch, "Count it again.", [WRONG])
