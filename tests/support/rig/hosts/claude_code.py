import contextlib
import tempfile

from tests.support.rig import PROGRAMS
from tests.support.rig.hosts import Launch

PROGRAM = PROGRAMS / "claude"


@contextlib.contextmanager
def launch(turn):
    argv = [PROGRAM, "-p", turn.prompt, "--output-format", "json"]
    argv += ["--permission-mode", "dontAsk", "--allowedTools", "Bash,Read,Edit,Write,Agent"]
    yield Launch(argv + (["--continue"] if turn.resume else []), environment(turn.url))


def environment(url):
    return {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_TMPDIR": tempfile.gettempdir(),
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_ERROR_REPORTING": "1",
        "DISABLE_TELEMETRY": "1",
    }


def call(step, project):
    if "shell" in step:
        return "Bash", {"command": step["shell"]}
    if "read" in step:
        return "Read", {"file_path": str(project / step["read"])}
    if write := step.get("write"):
        path = str(project / write["path"])
        return "Write", {"file_path": path, "content": write["text"]}
    if edit := step.get("edit"):
        change = {"old_string": edit["old"], "new_string": edit["new"]}
        return "Edit", {"file_path": str(project / edit["path"]), **change}
    return step["tool"], step.get("input", {})
