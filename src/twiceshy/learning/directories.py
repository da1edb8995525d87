"""Mistakes of place: the command was right, but ran in another folder than it was written for."""

from twiceshy.core.language import Wording
from twiceshy.detect import programs
from twiceshy.detect.shell import Step
from twiceshy.hook import complaints
from twiceshy.learning.attempts import Attempt, Waiting
from twiceshy.learning.changes import MAX_SHOWN, Change
from twiceshy.learning.difference import Difference

_OF_PLACE = ("missing_path", "wrong_directory", "missing_script", "missing_module")


def plainly_moved(waiting: Waiting) -> bool:
    """The path starts with a folder that the shell is already inside, as `src/src/...`."""
    path = waiting.trouble.lost_path
    if waiting.trouble.error_class != "missing_path" or not path:
        return False
    return path.partition("/")[0] in waiting.below.split("/")


def shows_shell_moved(waiting: Waiting, attempt: Attempt) -> bool:
    """Did this call reach the lost path by another way, or do the same work without the `cd`?"""
    trouble = waiting.trouble
    if trouble.error_class != "missing_path" or not waiting.wandered:
        return False
    if waiting.below and any(_is_back_at_start(step, waiting) for step in attempt.steps):
        return True
    if not trouble.lost_path:
        return False
    if trouble.step.is_move:
        work = [step for step in waiting.attempt.steps if not programs.only_looks(step)]
        titles = {programs.title(step) for step in work or waiting.attempt.steps[1:]}
        return any(programs.title(step) in titles for step in attempt.steps)
    lost = trouble.lost_path.lstrip("./")
    for step in attempt.steps:
        if step.program != trouble.step.program:
            continue
        moved = step.folder != trouble.step.folder
        for word in (word.replace("\\", "/").rstrip("/.") for word in step.words):
            same = word.removeprefix("./") == trouble.lost_path
            if same and moved and waiting.below:
                return True
            path = f"/{word.lstrip('./')}"
            if not same and word and (path.endswith(f"/{lost}") or f"/{lost}".endswith(path)):
                return True
        if plainly_moved(waiting) and programs.title(step) == programs.title(trouble.step):
            return True
    return False


def _is_back_at_start(step: Step, waiting: Waiting) -> bool:
    failed = waiting.trouble.step
    same = (
        step.words == failed.words
        if programs.reads_files(failed)
        else step.words[:2] == failed.words[:2]
    )
    return same and step.folder == waiting.start != failed.folder


def other_folder(waiting: Waiting, difference: Difference) -> Change | None:
    """The same command worked in another folder of the project."""
    trouble, folder = waiting.trouble, difference.after.folder
    if folder == difference.before.folder or programs.reads_files(trouble.step) or trouble.noise:
        return None
    of_project = trouble.error_class in _OF_PLACE and trouble.error_class != "missing_path"
    names = [
        [word.rpartition("/")[2] for word in s.words] for s in (difference.before, difference.after)
    ]
    if not (
        difference.same_arguments or names[0] == names[1] or (of_project and difference.same_task)
    ):
        return None
    # After other work, it may be that which helped, and the shell just happens to be elsewhere.
    proven = waiting.tries <= 2 or trouble.error_class in ("missing_path", "wrong_directory")
    if folder == waiting.start:
        advice = Wording("Run it from the project's root.", "在项目根目录下运行。")
        return Change("cd <project root>", advice, proven)
    inside = complaints.below(folder, waiting.start)
    if not inside or len(inside) > MAX_SHOWN or "$" in inside:
        return None
    advice = Wording(
        f"Run it from the project's `{inside}/` folder.", f"在项目的 `{inside}/` 目录下运行。"
    )
    return Change(f"cd {inside}", advice, proven)
