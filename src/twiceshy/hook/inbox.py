"""Handing a session the lessons that were queued for it. `lessons.inboxes` writes the entries."""

from twiceshy.hook import notes
from twiceshy.hook.moment import PROMPT, Answer, Moment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from twiceshy.hook.recall import Told

# The note that shows it was dealt with, the lesson, its text and cost, and whether it was sent.
Message = tuple[str, str, str, int, bool]
MOST_AT_ONCE = 3


def deliver(
    home: str, moment: Moment, inbox: list[Message], budget: int, told: "Told", loaded: "set[str]"
) -> str:
    """Return the queued lessons that are due, and note them at once so that no hint repeats them.

    The lessons in `loaded` are in the host's own memory.
    """
    before = told()
    done = {kind for kind, _, _, _ in before}
    known = {id for _, agent, lessons, _ in before if not agent for id in lessons}
    known.update(loaded)
    room = budget - sum(cost for kind, _, _, cost in before if kind == PROMPT)
    texts: dict[str, str] = {}
    spent = 0
    for receipt, id, text, cost, was_sent in inbox:
        if receipt in done:
            continue
        if id not in texts and (was_sent or id not in known):
            fits = was_sent or spent + cost <= min(room, moment.tokens_left)
            if not fits or len(texts) == MOST_AT_ONCE:
                continue
            texts[id] = text
            spent += cost
        notes.mark(home, moment, receipt)
    if texts:
        notes.gave(home, moment, Answer("", tuple(texts), spent))
        moment.tokens_left = max(moment.tokens_left - spent, 0)
    return "\n".join(texts.values())
