"""Which fixes work by weakening a safeguard, or by bringing in something new from outside."""

from collections.abc import Iterator
from types import ModuleType

from twiceshy.core.language import Wording
from twiceshy.hook.split import MAX_LENGTH
from twiceshy.safety.weakening import destruction, downloads, switches
from twiceshy.safety.weakening.calls import Risk, calls


def risks(added: str, before: str = "") -> tuple[Wording, ...]:
    """Each risk that a fix has and the failed command had not.

    A reason completes the sentence "Held, because its fix …", and quotes nothing of the command.
    """
    if not (found := list(_risks(added))):
        return ()
    known = set(_risks(before))
    known.update(Risk(downloads.FETCHES_AND_RUNS, call.program) for call in calls(before))
    if Risk(switches.FORCES, "git push") in known:
        known.add(Risk(switches.FORCES_WITH_LEASE, "git push"))
    return tuple(dict.fromkeys(risk.reason for risk in found if risk not in known))


def _risks(text: str) -> Iterator[Risk]:
    if len(text) > MAX_LENGTH:
        yield Risk(Wording("is too long to check", "长得无法检查"), text)
        text = text[:MAX_LENGTH]
    yield from _found(text, switches, destruction, downloads)


def harms(command: str) -> Iterator[Risk]:
    """Return a command's risks of weakening a check or destroying data, but not of downloads."""
    return _found(command[:MAX_LENGTH], switches, destruction)


def _found(text: str, *kinds: ModuleType) -> Iterator[Risk]:
    for call in calls(text):
        for kind in kinds:
            yield from kind.risks(call)
    for kind in kinds:
        yield from kind.risks_in_text(text)
