import contextlib
import json
import shlex
from pathlib import Path

from tests.support.rig import PROGRAMS
from tests.support.rig.hosts import Launch

PROGRAM = PROGRAMS / "codex"


@contextlib.contextmanager
def launch(turn):
    folder = turn.env.get("CODEX_HOME", f"{turn.env['HOME']}/.codex")
    Path(folder).mkdir(parents=True, exist_ok=True)
    argv = [PROGRAM, "exec", "--json", "--skip-git-repo-check", *flags(turn.url, turn.project)]
    # Codex's own switch for automation stands in for the user's review of the hooks.
    argv += ["--dangerously-bypass-hook-trust"] if turn.trust else []
    argv += ["resume", "--last"] if turn.resume else []
    yield Launch([*argv, turn.prompt], {"RIG_API_KEY": "dummy"})


def flags(url, project):
    provider = f'name="rig",base_url="{url}/v1",env_key="RIG_API_KEY",wire_api="responses"'
    settings = [
        'model_provider="rig"',
        f"model_providers.rig={{{provider}}}",
        f'projects={{{json.dumps(project, ensure_ascii=False)}={{trust_level="trusted"}}}}',
        'sandbox_mode="workspace-write"',
        'approval_policy="never"',
        "allow_login_shell=false",  # a login shell would reset PATH
        "analytics.enabled=false",
        "feedback.enabled=false",
        'otel.metrics_exporter="none"',
        "check_for_update_on_startup=false",
        "features.remote_plugin=false",
    ]
    return [word for setting in settings for word in ("-c", setting)]


def call(step, project):
    def lines(sign: str, text: str) -> str:
        return "".join(f"{sign}{line}\n" for line in text.splitlines())

    if "shell" in step:
        return "exec_command", {"cmd": step["shell"]}
    if "read" in step:
        return "exec_command", {"cmd": f"cat {shlex.quote(step['read'])}"}
    if write := step.get("write"):
        hunk = f"*** Add File: {write['path']}\n{lines('+', write['text'])}"
    elif edit := step.get("edit"):
        change = lines("-", edit["old"]) + lines("+", edit["new"])
        hunk = f"*** Update File: {edit['path']}\n@@\n{change}"
    else:
        return step["tool"], step.get("input", {})
    return "apply_patch", f"*** Begin Patch\n{hunk}*** End Patch\n"
