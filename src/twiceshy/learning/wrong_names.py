"""The error quotes a name from inside an argument: a field, a column, an owner, a value."""

from difflib import SequenceMatcher

from twiceshy.detect import programs
from twiceshy.learning.attempts import TERM, Attempt, Waiting, mark
from twiceshy.learning.changes import Change, leave_out, use
from twiceshy.learning.difference import are_alike

MAX_EDIT = 4  # terms; where more changed around the name, its replacement cannot be told
MAX_TRIES = 3
LIKENESS = 0.5
MAX_NAME = 40
# In these the name is what was missing, and the agent going without it is no fix.
_NOT_WRONG = ("missing_module", "missing_path", "missing_program", "missing_variable")


def gone(waiting: Waiting, attempt: Attempt) -> list[str]:
    """The terms that the error quoted from the failed command, and that this one does without."""
    before = waiting.attempt.marks
    for name in reversed(waiting.trouble.quoted):  # "field 'a' takes no argument 'b'" is about b
        terms = dict.fromkeys(TERM.findall(name))
        if lost := [t for t in terms if mark(t) in before and mark(t) not in attempt.marks]:
            return lost
    return []


def corrected(waiting: Waiting, attempt: Attempt) -> tuple[str, Change] | None:
    """The wrong name, and what became of it."""
    trouble = waiting.trouble
    if trouble.noise or programs.reads_files(trouble.step):
        return None
    if not any(step.program == trouble.step.program for step in attempt.steps):
        return None
    wrong = gone(waiting, attempt)
    is_branch = trouble.step.program == "git" and wrong in (["main"], ["master"])
    if trouble.error_class in _NOT_WRONG and not is_branch:
        return None
    if len(wrong) != 1 or not _is_a_name(wrong[0]):
        return None
    if any(wrong[0] in step.programs for step in waiting.attempt.steps):
        return None
    old, before = wrong[0], waiting.attempt.marks
    place = before.index(mark(old))
    matcher = SequenceMatcher(None, before, attempt.marks, autojunk=False)
    if waiting.tries > MAX_TRIES or (matcher.ratio() < LIKENESS and not trouble.error_class):
        return None
    edits = matcher.get_opcodes()
    _, start, end, new_start, new_end = next(edit for edit in edits if edit[1] <= place < edit[2])
    fresh = [term for term in attempt.terms[new_start:new_end] if mark(term) not in before]
    if end - start > MAX_EDIT or (end == len(before) and start < 2):
        return None
    if new := _replacement(old, fresh, waiting, exact=end - start == new_end - new_start == 1):
        return old, Change(f"{new} for {old}", use([new], instead_of=[old]))
    if new_start == new_end and end < len(before):
        return old, Change(f"... without {old}", leave_out([old]))
    return None


def _replacement(old: str, fresh: list[str], waiting: Waiting, *, exact: bool) -> str:
    names = [term for term in fresh[: 2 * MAX_EDIT] if _is_a_name(term)]
    likely = (term for term in names if term in waiting.trouble.suggested or are_alike(old, term))
    return next(likely, names[0] if exact and names else "")


def _is_a_name(term: str) -> bool:
    """Not a number, a hash or an id, which belong to one run."""
    digits = sum(map(str.isdigit, term))
    return 2 < len(term) <= MAX_NAME and digits <= 2 and term not in ("REDACTED", "TOKEN")
