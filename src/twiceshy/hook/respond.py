"""Answering one moment from the index on disk, and noting what was said."""

from twiceshy.hook import notes, wire
from twiceshy.hook.index import FILE_NAME, Index
from twiceshy.hook.moment import FAILURE, GUARD, PROMPT, START, Answer, Moment
from twiceshy.hook.project import real, repository
from twiceshy.hook.recall import prompt_budget, recall
from twiceshy.hook.system import variable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from twiceshy.hook.recall import Lookup, Told


def respond(
    home: str, event: str, moment: Moment, payload: "wire.Json", dialect: "wire.Dialect"
) -> bytes:
    def is_attended() -> bool:
        from twiceshy.hook.audience import is_a_person

        return is_a_person(moment.host, payload)

    moment.is_attended = is_attended if moment.session and event != "SubagentStart" else None
    moment.cwd = moment.start = real(moment.cwd)
    if moment.host == "claude-code":  # its `cwd` follows the shell's `cd`
        if started := variable("CLAUDE_PROJECT_DIR"):
            moment.start = real(started)
        elif found := repository(moment.cwd):
            moment.start = found[0]
    return reply(home, event, moment, payload, dialect)


def reply(
    home: str, event: str, moment: Moment, payload: "wire.Json", dialect: "wire.Dialect"
) -> bytes:
    """The moment's folders are resolved, which the hook does by changing its own directory."""

    def told() -> list[tuple[str, str, tuple[str, ...], int]]:
        return notes.told(home, moment.session)

    briefs_late = payload.get("brief_at_prompt")
    if briefs_late and moment.kind == START:
        if wire.string(payload, "source") != "resume":
            notes.mark(home, moment, notes.UNBRIEFED)
        return b""
    index, brief, news = Index(f"{home}/{FILE_NAME}"), "", ""
    transcript, of_skills = wire.string(payload, "transcript_path"), ""
    try:
        if (moment.kind in (START, PROMPT) or moment.skills) and (budget := index.get("budget")):
            from twiceshy.hook.budget import left

            moment.tokens_left = left(home, budget[0])
        if briefs_late and moment.kind == PROMPT:
            brief = _brief_if_due(home, moment, index.get, told, briefs_late == "if lost")
        if moment.kind in (START, PROMPT) and moment.session and not moment.agent:
            news = _from_other_sessions(home, moment, index.get, told)
        answer = recall(moment, index.get, told)
        if _may_concern_a_skill(moment, answer, index.get):
            from twiceshy.hook.skills import say

            of_skills = say(
                home, moment, index.get, told, lambda: wire.surely_failed(moment, transcript)
            )
    finally:
        index.close()
    if answer and moment.kind == FAILURE and wire.surely_succeeded(moment, transcript):
        answer = None
    if answer or moment.kind == START:
        notes.gave(home, moment, answer or Answer("", (), 0))
    if moment.kind == GUARD:
        return dialect.denial(answer.text) if answer else b""
    shows_notice = moment.kind == PROMPT and not payload.get("hides_notices")
    notice = notes.take_notice(home) if shows_notice else ""
    texts = (brief, news, answer.text if answer else "", of_skills)
    return dialect.encode(event, "\n".join(filter(None, texts)), notice)


def _may_concern_a_skill(moment: Moment, answer: Answer | None, get: "Lookup") -> bool:
    """A lesson that knows the failure is better than a pointer."""
    if moment.kind == PROMPT or moment.skills:
        return True
    signs = get("skill signs") if moment.kind == FAILURE and not answer else None
    text = f"{moment.command}\n{moment.text[:8000].lower()}" if signs else ""
    return any(sign in text for sign in signs or ())


def _from_other_sessions(home: str, moment: Moment, get: "Lookup", told: "Told") -> str:
    """It also makes the session known, so that lessons are queued for it."""
    from twiceshy.hook import presence

    if not presence.touch(home, moment.session) and prompt_budget(moment, get) is not None:
        presence.begin(home, moment)
    inbox = get(f"inbox:{moment.session}") if moment.kind == PROMPT else None
    if not inbox or (budget := prompt_budget(moment, get)) is None:
        return ""
    from twiceshy.hook.inbox import deliver

    return deliver(home, moment, inbox, budget, told, get(f"loaded by:{moment.host}") or set())


def _brief_if_due(home: str, prompt: Moment, get: "Lookup", told: "Told", had_one: bool) -> str:
    """It is noted at once, so that no hint on the same prompt repeats it."""
    marks = [START] * had_one + [kind for kind, agent, _, _ in told() if agent == prompt.agent]
    if [kind for kind in marks if kind in (START, notes.UNBRIEFED)][-1:] == [START]:
        return ""
    start = Moment(START, prompt.host, prompt.session, prompt.cwd)
    start.start, start.agent, start.tokens_left = prompt.start, prompt.agent, prompt.tokens_left
    start.is_attended = prompt.is_attended
    answer = recall(start, get, told) or Answer("", (), 0)
    notes.gave(home, start, answer)
    prompt.tokens_left = max(prompt.tokens_left - answer.tokens, 0)
    return answer.text
