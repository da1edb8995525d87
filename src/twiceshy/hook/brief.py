"""Putting the brief together from the lines that `memory.brief` has prepared."""

from twiceshy.hook.moment import Answer, Moment
from twiceshy.hook.places import holds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from twiceshy.hook.recall import Lookup

# The marks of the user's own lines that say a lesson; None if no instruction file is known to.
Marks = tuple[tuple[int, int], ...] | None
# A lesson's id, its line and what that costs, whether it is hot, where it holds and does not,
# its marks, and the one host that it is for, if any.
Line = tuple[str, str, int, bool, tuple[str, ...], tuple[str, ...], Marks, str]
# The heading, the last line, what each costs, the budget, the best lines, and how many others.
Draft = tuple[str, str, int, int, int, list[Line], int]


def brief(draft: Draft, here: set[str], moment: Moment, get: "Lookup") -> Answer | None:
    """What the host loads by itself counts as given, so that no hint on a prompt repeats it."""
    heading, left_out, _, ending_cost, _, lines, others = draft
    lines = [line for line in lines if line[7] in ("", moment.host)]
    lines = [line for line in lines if holds(line[4], line[5], here)]
    loaded = _loaded(lines, moment, get)
    lines = [line for line in lines if line[0] not in loaded]
    texts, spent = chosen(draft, lines, moment.tokens_left)
    if not texts:
        return Answer("", loaded, 0) if loaded else None
    parts = [heading.format(example=next(iter(texts))), *texts.values()]
    if number := others + len(lines) - len(texts):
        parts.append(left_out.format(number=number))
    return Answer("\n".join(parts), (*texts, *loaded), spent if number else spent - ending_cost)


def chosen(
    draft: Draft, lines: list[Line], left_today: int = 1 << 30
) -> tuple[dict[str, str], int]:
    """The lines that fit the budget, by id, and the cost of the whole brief."""
    spent, budget = draft[2] + draft[3], draft[4]
    texts = {}
    for id, text, cost, is_hot, *_ in lines:
        if spent + cost <= (budget if is_hot else min(budget, left_today)):
            texts[id] = text
            spent += cost
        elif not is_hot:
            break
    return texts, spent


def _loaded(lines: list[Line], moment: Moment, get: "Lookup") -> tuple[str, ...]:
    wanted = {line[0]: line[6] for line in lines if line[6] is not None}
    rules = get(f"instructions:{moment.host}") if wanted else None
    if not rules or (moment.agent and not rules["reaches_every_subagent"]):
        return ()
    from twiceshy.hook import instructions

    if moment.workspace:
        rules = rules | {"workspaces": (moment.workspace,)}
    files = instructions.loaded(rules, moment.start, instructions.Disk())
    return tuple(sorted(instructions.said(files, wanted)))
