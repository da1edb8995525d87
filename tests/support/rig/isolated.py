"""The part of the rig that runs inside the namespace: JSON in, one host run, JSON out."""

import contextlib
import fcntl
import json
import os
import pwd
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from tests.support.rig import PROGRAMS
from tests.support.rig.model import ModelServer

SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1
PATIENCE_SECONDS = 120


def claude_code(url, project, prompt, *, resume, trust):
    argv = [PROGRAMS / "claude", "-p", prompt, "--output-format", "json"]
    argv += ["--permission-mode", "dontAsk", "--allowedTools", "Bash,Read,Edit,Write,Agent"]
    return argv + (["--continue"] if resume else []), {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_TMPDIR": tempfile.gettempdir(),
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_ERROR_REPORTING": "1",
        "DISABLE_TELEMETRY": "1",
    }


def codex(url, project, prompt, *, resume, trust):
    argv = [PROGRAMS / "codex", "exec", "--json", "--skip-git-repo-check"]
    argv += codex_settings(url, project)
    # Codex's own switch for automation stands in for the user's review of the hooks.
    argv += ["--dangerously-bypass-hook-trust"] if trust else []
    argv += ["resume", "--last"] if resume else []
    return [*argv, prompt], {"RIG_API_KEY": "dummy"}


def codex_settings(url, project):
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


@contextlib.contextmanager
def started(argv, project, env, **streams):
    """A host that is ended, with its process group, if it outstays its time."""
    with subprocess.Popen(argv, cwd=project, env=env, start_new_session=True, **streams) as child:
        timer = threading.Timer(PATIENCE_SECONDS, os.killpg, [child.pid, signal.SIGKILL])
        timer.daemon = True
        timer.start()
        yield child
    timer.cancel()


def session(base, project, host, steps, prompt, env, resume, trust):
    server = ModelServer(Path(project), steps)
    launch = {"claude-code": claude_code, "codex": codex}[host]
    argv, own = launch(server.url, project, prompt, resume=resume, trust=trust)
    if host == "codex":
        Path(env.get("CODEX_HOME", f"{base['HOME']}/.codex")).mkdir(parents=True, exist_ok=True)
    # Files, not pipes, so that a hook's detached child cannot hold us up.
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        streams = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err}
        with started(argv, project, base | own | env, **streams) as child:
            status = child.wait()
        out.seek(0)
        err.seek(0)
        result = {"read": server.read, "stdout": out.read(), "stderr": err.read()}
    if status or server.pending:
        left = [number for number, _ in server.pending]
        sys.exit(
            f"{host} exited {status}, steps {left} unused\n{result['stderr']}{result['stdout']}"
        )
    return result


@contextlib.contextmanager
def codex_app(base, project, server):
    """Codex as its desktop app and editor extension run it: started outside the project."""
    argv = [PROGRAMS / "codex", "app-server", *codex_settings(server.url, project)]
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with started(argv, base["HOME"], base | {"RIG_API_KEY": "dummy"}, **streams) as child:

        def call(method, params, until=None):
            request = {"id": method, "method": method, "params": params}
            print(json.dumps(request), file=child.stdin, flush=True)
            for message in map(json.loads, child.stdout):
                assert "error" not in message, message
                if message.get("method") == until if until else message.get("id") == method:
                    return message.get("result")
            sys.exit(f"codex ended during {method}")

        call("initialize", {"clientInfo": {"name": "rig", "version": "0"}})
        yield call


def codex_hooks(base, project):
    with codex_app(base, project, ModelServer(Path(project), [])) as call:
        return call("hooks/list", {"cwds": [project]})["data"][0]


def through_claude(base, project, argv, answer):
    """A command of ours that starts Claude Code itself."""
    server = ModelServer(Path(project), [])
    server.plain = answer
    _, own = claude_code(server.url, project, "", resume=False, trust=False)
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with started(argv, project, base | own, text=True, **streams) as child:
        out, err = child.communicate()
    return {"status": child.returncode, "stdout": out, "stderr": err, "requests": server.requests}


def codex_typed(base, project, steps, prompt):
    """A turn that Codex records as a person's, unlike those of `codex exec`."""
    server = ModelServer(Path(project), steps)
    with codex_app(base, project, server) as call:
        thread = call("thread/start", {"cwd": project})["thread"]["id"]
        turn = {"threadId": thread, "input": [{"type": "text", "text": prompt}]}
        call("turn/start", turn, until="turn/completed")
    assert not server.pending, server.pending
    return server.read


JOBS = {
    "session": session,
    "through-claude": through_claude,
    "codex-hooks": codex_hooks,
    "codex-typed": codex_typed,
}


def main():
    given = json.load(sys.stdin)
    home = given.pop("home")
    if Path(home).resolve() == Path(pwd.getpwuid(os.getuid()).pw_dir).resolve():
        sys.exit("the home folder must be a throwaway one")
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("this network namespace has more than loopback")
    with socket.socket() as sock:
        fcntl.ioctl(sock, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    with tempfile.TemporaryDirectory(
        prefix="rig-", dir=home, ignore_cleanup_errors=True
    ) as scratch:
        tempfile.tempdir = scratch
        base = {
            "HOME": home,
            "PATH": os.environ["PATH"],
            "TMPDIR": scratch,
            "LANG": "C.UTF-8",
            "TZ": "UTC",
            "SHELL": shutil.which("bash", path=os.defpath) or "sh",
            "NO_UPDATE_NOTIFIER": "1",
            "npm_config_update_notifier": "false",
        }
        json.dump(JOBS[sys.argv[1]](base, **given), sys.stdout)


if __name__ == "__main__":
    main()
