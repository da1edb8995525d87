"""Following what is said in one conversation, with what the agent did in between."""

import dataclasses

from msgspec import Struct
from msgspec.structs import replace

from twiceshy.core.events import Event, Objection, Outcome, Prompt, ShellCall, ToolCall
from twiceshy.core.lessons import Finding, Kind, Saying, Scope
from twiceshy.core.text import shorten
from twiceshy.detect.detectors import Detectors
from twiceshy.detect.observation import Observation
from twiceshy.detect.screening import Screen
from twiceshy.detect.sighting import seen_in
from twiceshy.detect.speech import reach
from twiceshy.hook import nudge
from twiceshy.learning.speech import classifier, hearing, insisting
from twiceshy.learning.speech.answers import answer_in
from twiceshy.learning.speech.hearing import Context, Heard
from twiceshy.memory import sayings
from twiceshy.safety import threats

MAX_MESSAGE = 100_000  # characters; a longer one was pasted, not typed
MAX_SAID = 300
RECENT_COMMANDS = 3
QUOTABLE = 40  # sentences that an agent may still quote
LONG_TASK, HARD_TASK = 20, 3  # commands, and failures among them
_OUR_TOOLS = "mcp__twiceshy__"


class Quotable(Struct, frozen=True, array_like=True):
    key: str  # a hash: words that became no finding are not kept
    prompt: str
    part: int
    at: float


class Talk(Struct):
    """What is remembered of one conversation's words, from one pass to the next."""

    begun: bool = False
    commands: list[str] = []  # how the latest ones start
    calls: int = 0  # since the person last spoke
    failures: int = 0
    quotable: list[Quotable] = []


def note(talk: Talk, event: Event, seen: Observation) -> None:
    """Of anything but a prompt."""
    talk.begun = True
    if isinstance(event, ShellCall) and seen.command:
        talk.commands = [*talk.commands[1 - RECENT_COMMANDS :], seen.command[:80]]
        talk.calls += 1
        talk.failures += event.outcome is Outcome.FAILED
        if talk.calls >= LONG_TASK and talk.failures >= HARD_TASK and not event.origin.agent:
            seen.nudge = nudge.REFLECTION
    elif isinstance(event, ToolCall) and event.tool in (
        f"{_OUR_TOOLS}remember",
        f"{_OUR_TOOLS}reflect",
    ):
        talk.calls = talk.failures = 0
        seen.nudge = ""


def listen(
    talk: Talk, prompt: Prompt, project: str, screen: Screen, detectors: Detectors
) -> Observation:
    context = Context(
        opening=not talk.begun and prompt.after is Objection.NONE,
        objected=prompt.after is not Objection.NONE,
        commands="\n".join([*talk.commands, prompt.rejected[:200]]),
        headless=prompt.headless,
        detectors=detectors,
    )
    talk.begun, talk.commands, talk.calls, talk.failures = True, [], 0, 0
    if len(prompt.text) > MAX_MESSAGE or answer_in(prompt.text):
        return Observation(nudge="")
    message = screen.text(prompt.text)
    heard, quotable = hearing.hear(message, context, classifier.trained())
    heard = insisting.marked(message, heard, context)
    fresh = (Quotable(sayings.key(one.text), prompt.id, one.place, prompt.at) for one in quotable)
    talk.quotable = [*talk.quotable, *fresh][-QUOTABLE:]
    # Redaction removes invisible characters, so they are looked for in the message as it came.
    hidden = threats.HIDDEN in threats.scan(prompt.text) if heard else False
    findings = [_finding(prompt, project, one, hidden=hidden) for one in heard]
    in_doubt = any(one in quotable for one in heard)
    is_asked = nudge.may_be_rule(prompt.text) or prompt.headless
    return Observation(findings, nudge=nudge.RULE if in_doubt and not is_asked else "")


def confirmed(talk: Talk, call: ToolCall, project: str, screen: Screen) -> list[Finding]:
    """The rule that an agent has just quoted, if the person really typed it."""
    if call.tool != f"{_OUR_TOOLS}remember" or call.outcome is not Outcome.OK:
        return []
    quoted = hearing.rule_in(screen.text(call.arguments.get("quote", "")), classifier.trained())
    key = sayings.key(quoted.text)
    typed = next((one for one in reversed(talk.quotable) if one.key == key), None)
    if typed is None or not quoted.certain:
        return []
    finding = _finding(call, project, dataclasses.replace(quoted, place=typed.part), hidden=False)
    return [replace(finding, call_id=typed.prompt, at=typed.at)]


def _finding(event: Event, project: str, heard: Heard, *, hidden: bool) -> Finding:
    text = shorten(heard.text, MAX_SAID)
    scope, domain = reach.of(heard.text) if heard.kind is Kind.PREFERENCE else (Scope.PROJECT, "")
    return Finding(
        kind=heard.kind,
        **seen_in(event, project),
        part=heard.place,
        mistake=sayings.key(text),
        certain=heard.certain and len(heard.text) <= MAX_SAID,  # a cut may lose an exception
        threats=(threats.HIDDEN,) if hidden else (),
        said=Saying(text=text, scope=scope, domain=domain, insisted=heard.insisted),
    )
