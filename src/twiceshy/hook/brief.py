"""Putting the brief together from the lines that `memory.brief` has prepared."""

from twiceshy.hook.moment import Answer
from twiceshy.hook.places import holds

# A lesson's id, its line and what that costs, whether it is hot, and where it holds and does not.
Line = tuple[str, str, int, bool, tuple[str, ...], tuple[str, ...]]
# The heading, the last line, what each costs, the budget, the best lines, and how many others.
Draft = tuple[str, str, int, int, int, list[Line], int]


def brief(draft: Draft, here: set[str]) -> Answer | None:
    heading, left_out, heading_cost, ending_cost, budget, lines, others = draft
    lines = [line for line in lines if holds(line[4], line[5], here)]
    spent = heading_cost + ending_cost
    chosen: dict[str, str] = {}
    for id, text, cost, is_hot, _, _ in lines:
        if spent + cost <= budget:
            chosen[id] = text
            spent += cost
        elif not is_hot:
            break
    if not chosen:
        return None
    parts = [heading.format(example=next(iter(chosen))), *chosen.values()]
    if number := others + len(lines) - len(chosen):
        parts.append(left_out.format(number=number))
    return Answer("\n".join(parts), tuple(chosen), spent if number else spent - ending_cost)
