"""Answering one moment from the index on disk, and noting what was said."""

from twiceshy.hook import notes, wire
from twiceshy.hook.index import FILE_NAME, Index
from twiceshy.hook.moment import FAILURE, GUARD, PROMPT, START, Answer, Moment
from twiceshy.hook.project import real, repository
from twiceshy.hook.recall import nudge, recall
from twiceshy.hook.system import variable


def respond(
    home: str, event: str, moment: Moment, payload: "wire.Json", dialect: "wire.Dialect"
) -> bytes:
    moment.cwd = moment.start = real(moment.cwd)
    if moment.host == "claude-code":  # its `cwd` follows the shell's `cd`
        if started := variable("CLAUDE_PROJECT_DIR"):
            moment.start = real(started)
        elif found := repository(moment.cwd):
            moment.start = found[0]

    def told() -> list[tuple[str, str, tuple[str, ...], int]]:
        return notes.told(home, moment.session)

    index, asked = Index(f"{home}/{FILE_NAME}"), ""
    try:
        if moment.kind in (START, PROMPT) and (budget := index.get("budget")):
            from twiceshy.hook.budget import left

            moment.tokens_left = left(home, budget[0])
        answer = recall(moment, index.get, told)
        if moment.kind == PROMPT and moment.tokens_left:
            asked = nudge(moment, index.get, told, notes.take_nudge(home, moment.session))
    finally:
        index.close()
    transcript = wire.string(payload, "transcript_path")
    if answer and moment.kind == FAILURE and wire.surely_succeeded(moment, transcript):
        answer = None
    if answer or moment.kind == START:
        notes.gave(home, moment, answer or Answer("", (), 0))
    if moment.kind == GUARD:
        return dialect.denial(answer.text) if answer else b""
    notice = notes.take_notice(home) if moment.kind == PROMPT else ""
    if asked:
        notes.nudged(home, moment)
    return dialect.encode(event, f"{answer.text if answer else ''}\n{asked}".strip(), notice)
