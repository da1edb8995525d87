"""The hook's entry point. Whatever happens, it exits 0, and within its deadline."""

import sys

from twiceshy.hook.system import os, variable

DEADLINE_SECONDS = 1.5
MAX_PAYLOAD = 64 << 20
RECORDED = "recorded"  # in the data folder: the redacted events of turns that have not ended
# It reads before it imports, so that the hook does not wait.
_RECORDER = (
    "import sys; data = sys.stdin.buffer.read(); "
    "from twiceshy.engine.passes import recording; recording.main(*sys.argv[1:], data)"
)
_WAKING = ("SessionStart", "Stop", "SubagentStop", "SessionEnd")
_SILENT = ("SubagentStop", "SessionEnd")
# What to print if nothing else is. Cursor, which also runs Claude Code's hooks, can take
# silence for a denial.
_owed = b""


def main() -> None:
    """Called by the launcher with the data folder, the host and the event as last arguments."""
    global _owed
    try:
        _set_deadline()
        home, host, event = sys.argv[-3:]
        data = sys.stdin.buffer.read(MAX_PAYLOAD)
        if host == "cursor" or (host == "claude-code" and _may_be_cursor(data)):
            _owed = b"{}\n"
        if event != "PreToolUse" or _may_be_guarded(home, data):
            _handle(home, host, event, data)
    finally:
        _end()


def _may_be_cursor(data: bytes) -> bool:
    return bool(variable("CURSOR_VERSION")) or b'"cursor_version":' in data


def _end(*_: object) -> None:
    try:
        if _owed:
            os.write(1, _owed)
    finally:
        os._exit(0)  # also skips the interpreter's tear-down, a tenth of the whole cost


def _answer(text: bytes) -> None:
    global _owed
    if text:
        _owed = b""
        sys.stdout.buffer.write(text)
        sys.stdout.buffer.flush()


def _set_deadline() -> None:
    if sys.platform == "win32":
        from twiceshy.hook.windows import set_deadline

        set_deadline(DEADLINE_SECONDS, _end)
    else:
        import _signal  # type: ignore[import-not-found]

        _signal.signal(_signal.SIGALRM, _end)
        _signal.setitimer(_signal.ITIMER_REAL, DEADLINE_SECONDS)


def _may_be_guarded(home: str, data: bytes) -> bool:
    """Return whether a guard might apply, judging only by the words in the raw payload.

    This runs before every command and edit, so most are let through unparsed.
    """
    from twiceshy.hook.index import FILE_NAME, Index

    if not (sieve := Index(f"{home}/{FILE_NAME}").get("guard words")):
        return False
    from twiceshy.hook.guard_sieve import catches

    return catches(sieve, data)


def _handle(home: str, host: str, event: str, data: bytes) -> None:
    from twiceshy.hook import wire

    dialect = wire.dialect_of(host)
    payload = wire.decode(data)
    if not payload or not (payload := dialect.understood(event, payload)):
        return
    if variable("TWICESHY_OFF") not in ("", "0"):
        from twiceshy.hook.notes import switch_off, transcript_grew

        switch_off(home, wire.string(payload, "session_id"))
        if event == "Stop":  # so that a later pass recognises its events in a fork
            transcript_grew(home, host, wire.string(payload, "transcript_path"))
        return
    if event == "SessionStart" and _is_stranded():
        from twiceshy.hook.notes import NOTICE
        from twiceshy.hook.system import append, read

        if (line := variable("TWICESHY_IF_STRANDED")) not in read(f"{home}/{NOTICE}"):
            append(home, NOTICE, f"\n{line}")
    is_silent = event in _SILENT or payload.get("is_only_recorded")
    try:
        if not is_silent and (moment := wire.moment_of(host, event, payload)):
            from twiceshy.hook.respond import respond

            _answer(respond(home, event, moment, payload, dialect))
    finally:  # a damaged index is mended by the pass
        if event in ("Stop", "SessionEnd"):
            from twiceshy.hook.presence import end, touch

            (touch if event == "Stop" else end)(home, wire.string(payload, "session_id"))
        if payload.get("is_recorded"):
            _record(home, event, wire.string(payload, "session_id"), data)
        elif event in _WAKING:
            paths = (wire.string(payload, k) for k in ("transcript_path", "agent_transcript_path"))
            _wake(home, host, [path for path in paths if path])


def _is_stranded() -> bool:
    """Return whether our packages were installed for another Python, so that no pass can run."""
    made_for = sys.path[0].partition("/lib/python3.")[2].partition("/")[0]
    is_another = made_for.isdecimal() and int(made_for) != sys.version_info[1]
    return is_another or bool(variable("TWICESHY_STRANDED"))


def _wake(home: str, host: str, transcripts: list[str]) -> None:
    """Start a learning pass that outlives us, and that nothing in the project can reach into."""
    from twiceshy.hook.notes import transcript_grew

    for transcript in transcripts:
        transcript_grew(home, host, transcript)
    os.chdir(home)
    argv = [sys.executable, "-I", "-m", "twiceshy.engine.background", home]
    if sys.platform == "win32":
        from twiceshy.hook.windows import detach

        detach(argv)
    else:
        quiet = [(os.POSIX_SPAWN_OPEN, fd, "/dev/null", os.O_RDWR, 0) for fd in (0, 1, 2)]
        try:
            os.posix_spawn(argv[0], argv, os.environ, file_actions=quiet, setsid=True)
        except NotImplementedError:  # a Python built for an old C library, as conda's is
            _fork(argv)


def _record(home: str, event: str, session: str, data: bytes) -> None:
    """Pipe a payload to a process that outlives us and redacts it. We write none of it to disk."""
    import time
    from subprocess import DEVNULL, PIPE, Popen

    from twiceshy.hook.notes import file_name
    from twiceshy.hook.system import append

    # The empty file holds the event's place, so that the turn's end waits for it.
    name = f"{file_name(session)}.{time.time_ns()}"
    append(f"{home}/{RECORDED}", name, "")
    os.chdir(home)
    argv = [sys.executable, "-I", "-c", _RECORDER, home, event, name]
    if sys.platform == "win32":
        from twiceshy.hook.windows import detach

        pipe = detach(argv, stdin=PIPE)
    else:
        pipe = Popen(
            argv,
            stdin=PIPE,
            stdout=DEVNULL,
            stderr=DEVNULL,
            start_new_session=True,
            close_fds=False,
        ).stdin
    if pipe:
        pipe.write(data)
        pipe.close()


def _fork(argv: list[str]) -> None:
    if sys.platform == "win32":
        return
    started, starting = os.pipe()
    if os.fork():
        os.close(starting)
        os.read(started, 1)  # until it has left our process group, which a host may end
        return
    try:
        os.setsid()
        nowhere = os.open("/dev/null", os.O_RDWR)
        for fd in (0, 1, 2):
            os.dup2(nowhere, fd)
        os.execv(argv[0], argv)
    finally:
        os._exit(0)
