"""Answering one moment from the index on disk, and noting what was said."""

from twiceshy.hook import wire
from twiceshy.hook.index import FILE_NAME, Index
from twiceshy.hook.moment import FAILURE, FINISH, GUARD, PROMPT, START, USE, Answer, Moment
from twiceshy.hook.system import variable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from twiceshy.hook.guard_order import Ledger
    from twiceshy.hook.recall import Lookup, Told


def respond(
    home: str, event: str, moment: Moment, payload: "wire.Json", dialect: "wire.Dialect"
) -> bytes:
    """Return the hook's whole answer to the host."""
    if moment.kind in (USE, FINISH) and not _may_matter(home, moment):
        return b""
    from twiceshy.hook.project import real, repository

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


def _may_matter(home: str, moment: Moment) -> bool:
    """Return whether this moment could matter to an order guard or a first-use hint.

    This runs after every call that worked, so most are let go before anything more is loaded.
    """
    index = Index(f"{home}/{FILE_NAME}")
    try:
        if (needed := index.get("needed")) and _may_bear_on_order(moment, needed):
            return True
        if moment.kind == FINISH or not index.get("has subjects"):
            return False
        from twiceshy.hook.first_use import candidates

        return bool(candidates(moment, index.get))
    finally:
        index.close()


def _may_bear_on_order(moment: Moment, needed: "wire.Json") -> bool:
    names = (name for check, _ in needed.values() for name in check[1])
    return moment.kind == FINISH or any(moment.paths) or any(one in moment.command for one in names)


def reply(
    home: str, event: str, moment: Moment, payload: "wire.Json", dialect: "wire.Dialect"
) -> bytes:
    """Answer a moment whose folders have had their symbolic links resolved."""
    from twiceshy.hook import notes
    from twiceshy.hook.recall import recall

    def ledger() -> "Ledger":
        from twiceshy.hook.guard_order import Ledger

        return Ledger(home, moment.session)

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
        if moment.session and (needed := index.get("needed")):
            moment.ledger = ledger
            if moment.kind == FINISH:
                return _send_back(home, moment, payload, index.get, ledger())
            if moment.kind == PROMPT and not moment.agent:
                ledger().begin_turn()
            elif moment.has_run and _may_bear_on_order(moment, needed):
                _note_result(moment, transcript, index.get, ledger())
        if moment.kind == FINISH:
            return b""
        if moment.kind != GUARD and (budget := index.get("budget")):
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
    if (
        answer
        and (answer.kind or moment.kind) == FAILURE
        and wire.surely_succeeded(moment, transcript)
    ):
        answer = None
    if answer or moment.kind == START:
        notes.gave(home, moment, answer or Answer("", (), 0))
    if moment.kind == GUARD:
        return dialect.denial(answer.text) if answer else b""
    shows_notice = moment.kind == PROMPT and not payload.get("hides_notices")
    notice = notes.take_notice(home) if shows_notice else ""
    texts = (brief, news, answer.text if answer else "", of_skills)
    return dialect.encode(event, "\n".join(filter(None, texts)), notice)


def _note_result(moment: Moment, transcript: str, get: "Lookup", ledger: "Ledger") -> None:
    from twiceshy.hook.guard import note_result
    from twiceshy.hook.recall import places_of

    if places_of(moment, get) and not wire.surely_failed(moment, transcript):
        note_result(moment, get, ledger)


def _send_back(
    home: str, moment: Moment, payload: "wire.Json", get: "Lookup", ledger: "Ledger"
) -> bytes:
    """Keep a turn from ending while it owes a check: once, and not if it was cut short."""
    from twiceshy.hook import notes
    from twiceshy.hook.guard import unfinished
    from twiceshy.hook.guard_order import SENT_BACK
    from twiceshy.hook.recall import places_of

    is_free = payload.get("stop_hook_active") or payload.get("is_interrupt")
    answer = (
        None if is_free or ledger.was_sent_back() else unfinished(moment, get, places_of, ledger)
    )
    if not answer:
        ledger.begin_turn()
        return b""
    ledger.add(SENT_BACK)
    if not ledger.was_sent_back():  # on a full disk, nothing would end a loop
        return b""
    answer.kind = GUARD
    notes.gave(home, moment, answer)
    return wire.sending_back(answer.text)


def _may_concern_a_skill(moment: Moment, answer: Answer | None, get: "Lookup") -> bool:
    """Return whether there may be something to say about a skill.

    A failure that a lesson already covers gets that lesson, and no pointer to a skill.
    """
    if moment.kind == PROMPT or moment.skills:
        return True
    is_known = answer and answer.kind != USE
    signs = get("skill signs") if moment.kind == FAILURE and not is_known else None
    text = f"{moment.command}\n{moment.text[:8000].lower()}" if signs else ""
    return any(sign in text for sign in signs or ())


def _from_other_sessions(home: str, moment: Moment, get: "Lookup", told: "Told") -> str:
    """Return the lessons that other sessions queued for this one.

    It also registers the session as running, so that lessons are queued for it.
    """
    from twiceshy.hook import presence
    from twiceshy.hook.recall import prompt_budget

    if not presence.touch(home, moment.session) and prompt_budget(moment, get) is not None:
        presence.begin(home, moment)
    inbox = get(f"inbox:{moment.session}") if moment.kind == PROMPT else None
    if not inbox or (budget := prompt_budget(moment, get)) is None:
        return ""
    from twiceshy.hook.inbox import deliver

    return deliver(home, moment, inbox, budget, told, get(f"loaded by:{moment.host}") or set())


def _brief_if_due(home: str, prompt: Moment, get: "Lookup", told: "Told", had_one: bool) -> str:
    """Return the brief if the agent lacks it, for a host that gets it with a prompt.

    It is noted at once, so that no hint on the same prompt repeats it.
    """
    from twiceshy.hook import notes
    from twiceshy.hook.recall import recall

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
