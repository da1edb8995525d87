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
import time
from pathlib import Path

from tests.support.rig import hosts, terminal
from tests.support.rig.hosts import claude_code, codex
from tests.support.rig.model import ModelServer

SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1
PATIENCE_SECONDS = 300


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
    server = ModelServer(Path(project), steps, hosts.module(host).call)
    turn = hosts.Turn(server.url, project, prompt, base | env, resume, trust)
    # Files, not pipes, so that a hook's detached child cannot hold us up.
    with (
        hosts.module(host).launch(turn) as launch,
        tempfile.TemporaryFile("w+") as given,
        tempfile.TemporaryFile("w+") as out,
        tempfile.TemporaryFile("w+") as err,
    ):
        given.write(launch.stdin)
        given.seek(0)
        streams = {"stdin": given if launch.stdin else subprocess.DEVNULL, "stdout": out}
        with started(launch.argv, project, base | launch.env | env, stderr=err, **streams) as child:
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
    argv = [codex.PROGRAM, "app-server", *codex.flags(server.url, project)]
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
    with codex_app(base, project, ModelServer(Path(project), [], codex.call)) as call:
        return call("hooks/list", {"cwds": [project]})["data"][0]


def through_claude(base, project, argv, answer):
    """A command of ours that starts Claude Code itself."""
    server = ModelServer(Path(project), [], claude_code.call)
    server.plain = answer
    own = claude_code.environment(server.url)
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with started(argv, project, base | own, text=True, **streams) as child:
        out, err = child.communicate()
    return {"status": child.returncode, "stdout": out, "stderr": err, "requests": server.requests}


def driven(base, project, host, argv, steps):
    """A command of ours that starts a host with no flags, so that only its settings count."""
    server = ModelServer(Path(project), steps, hosts.module(host).call)
    own = claude_code.environment(server.url)
    if host == "codex":
        own, folder = {"RIG_API_KEY": "dummy"}, Path(base["HOME"], ".codex")
        folder.mkdir(exist_ok=True)
        (folder / "config.toml").write_text("\n".join(codex.flags(server.url, project)[1::2]))
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with started(argv, project, base | own, text=True, **streams) as child:
        out, err = child.communicate()
    return {"stdout": out, "stderr": err, "read": server.read}


def codex_typed(base, project, steps, prompt):
    """A turn that Codex records as a person's, unlike those of `codex exec`."""
    server = ModelServer(Path(project), steps, codex.call)
    with codex_app(base, project, server) as call:
        thread = call("thread/start", {"cwd": project})["thread"]["id"]
        turn = {"threadId": thread, "input": [{"type": "text", "text": prompt}]}
        call("turn/start", turn, until="turn/completed")
    assert not server.pending, server.pending
    return server.read


@contextlib.contextmanager
def kept_open(base, project, host, server):
    """A session that stays running between prompts. It gives the function that types one."""
    if host == "codex":
        with codex_app(base, project, server) as call:
            thread = call("thread/start", {"cwd": project})["thread"]["id"]

            def type_in_codex(text):
                turn = {"threadId": thread, "input": [{"type": "text", "text": text}]}
                call("turn/start", turn, until="turn/completed")

            yield type_in_codex
        return
    argv = [claude_code.PROGRAM, "-p", "--verbose"]
    argv += ["--input-format", "stream-json", "--output-format", "stream-json"]
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with started(argv, project, base | claude_code.environment(server.url), **streams) as child:

        def type_in_claude(text):
            message = {"type": "user", "message": {"role": "user", "content": text}}
            print(json.dumps(message), file=child.stdin, flush=True)
            next(line for line in child.stdout if json.loads(line)["type"] == "result")

        yield type_in_claude


def beside(base, project, host, other, tools):
    """Three prompts in one session, with a whole `other` session after the first."""
    server = ModelServer(Path(project), [{"say": "Done."}] * 3, hosts.module(host).call)
    with kept_open(base, project, host, server) as type_in:
        type_in("Good morning.")
        env = {"PATH": f"{tools}:{base['PATH']}"}
        session(base, prompt="Carry on.", env=env, resume=False, trust=True, **other)
        listed = until(base, ["sessions", "list"], lambda all: any(one["waiting"] for one in all))
        type_in("Go on.")
        type_in("And again.")
    return {"read": server.read, "listed": listed}


def spawn(base, project, host, steps, arguments, stop_at=None, sandbox="workspace-write"):
    """A background job, whose host finds the scripted model as it would find the user's."""
    server = ModelServer(Path(project), steps, hosts.module(host).call)
    base |= claude_code.environment(server.url) | {"RIG_API_KEY": "dummy"}
    config = Path(base["HOME"], ".codex/config.toml")
    settings = "\n".join(codex.flags(server.url, project)[1::2]).replace("workspace-write", sandbox)
    before = config.read_text() if config.exists() else ""
    config.write_text(f"{settings}\n{before}")
    command = ["twiceshy", "sessions", "spawn", "--host", host, *arguments]
    subprocess.run(command, cwd=project, env=base, check=True, stdout=subprocess.DEVNULL)
    if stop_at:
        (job,) = until(base, ["sessions", "jobs"], lambda _: Path(stop_at).exists())
        subprocess.check_output(["twiceshy", "sessions", "stop", job["id"]], env=base)
    (job,) = until(base, ["sessions", "jobs"], lambda jobs: jobs[0]["ended"])
    return {"read": server.read, "job": job}


def until(base, report, is_ready):
    deadline = time.monotonic() + PATIENCE_SECONDS
    command = ["twiceshy", *report, "--json"]
    while not is_ready(shown := json.loads(subprocess.check_output(command, env=base))):
        assert time.monotonic() < deadline, shown
        time.sleep(0.3)
    return shown


JOBS = {
    "beside": beside,
    "spawn": spawn,
    "session": session,
    "through-claude": through_claude,
    "driven": driven,
    "codex-hooks": codex_hooks,
    "codex-typed": codex_typed,
    "terminal": terminal.typed,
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
