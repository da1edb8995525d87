import contextlib
import json
import tempfile
from pathlib import Path

from tests.support.rig import PROGRAMS
from tests.support.rig.hosts import Launch

PROGRAM = PROGRAMS.parent / ".qwen/node_modules/.bin/qwen"
SETTINGS = {
    "general": {"enableAutoUpdate": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "security": {"auth": {"selectedType": "openai"}},
    "memory": {"enableManagedAutoMemory": False},  # whose own requests would take steps
}


@contextlib.contextmanager
def launch(turn):
    with tempfile.NamedTemporaryFile(suffix=".json") as settings:
        Path(settings.name).write_text(json.dumps(SETTINGS))
        env = {
            "OPENAI_API_KEY": "dummy",
            "OPENAI_BASE_URL": f"{turn.url}/v1",
            "OPENAI_MODEL": "scripted",
            "QWEN_CODE_NO_RELAUNCH": "true",  # which would start Node twice
            "QWEN_CODE_SYSTEM_SETTINGS_PATH": settings.name,
        }
        argv = [PROGRAM, *["--yolo"] * turn.trust, *["--continue"] * turn.resume]
        yield Launch(argv, env, turn.prompt)


def call(step, project):
    if "shell" in step:
        return "run_shell_command", {"command": step["shell"]}
    if "read" in step:
        return "read_file", {"file_path": str(project / step["read"])}
    if write := step.get("write"):
        return "write_file", {"file_path": str(project / write["path"]), "content": write["text"]}
    if edit := step.get("edit"):
        change = {"old_string": edit["old"], "new_string": edit["new"]}
        return "edit", {"file_path": str(project / edit["path"]), **change}
    return step["tool"], step.get("input", {})
