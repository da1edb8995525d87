"""Changes to a command's arguments: an option, a subcommand, a quote, their order."""

import re
from itertools import pairwise

from twiceshy.core.language import Wording
from twiceshy.detect import programs
from twiceshy.detect.shell import ELIDED
from twiceshy.learning.changes import (
    Change,
    as_code,
    is_impersonal,
    is_substantial,
    leave_out,
    option_name,
    use,
)
from twiceshy.learning.diagnosis import Trouble
from twiceshy.learning.difference import Difference, are_alike
from twiceshy.learning.surroundings import OF_SURROUNDINGS

MAX_DIFFERENT = 3  # with more of the command gone or new, the agent did something else instead
_REHEARSALS = ("--dry-run", "--collect-only", "--list", "--check")
# Options whose value belongs to one run.
_PER_RUN = re.compile(r"-[mbokt]|-run|--(?:message|title|body|body-file|head|branch|name|output)")
_SWITCHES = re.compile(r"-[a-zA-Z]{1,4}")
_DEMAND = re.compile(r"\b(?:must (?:start|end|be|match|use)|should|wants?|expected)\b|必须|应为")
_PATHS = Wording("the paths", "路径")
_PASSED_ON = Wording("the arguments that it should pass on", "要透传的参数")
_DASHED = Wording("an argument that starts with a dash", "以短横线开头的参数")


def culprit(trouble: Trouble, difference: Difference) -> Change | None:
    """An option, subcommand or keyword that the error names was replaced or left out."""
    culprits = [w for w in difference.dropped if w in trouble.mentioned and _is_lasting(w, trouble)]
    if not culprits or trouble.noise or trouble.is_probe:
        return None
    culprits.sort(key=lambda word: trouble.name.lstrip("-") != option_name(word).lstrip("-"))
    old, new = culprits[0], _successor(culprits[0], difference)
    proven = max(len(difference.dropped), len(difference.added)) <= MAX_DIFFERENT
    if not new or not _is_lasting(new, trouble):
        gone = [option_name(word) for word in culprits if option_name(word)]
        rewritten = len(difference.dropped) > MAX_DIFFERENT or ELIDED in "".join(difference.dropped)
        return _left_out(gone, proven) if option_name(old) and not rewritten else None
    if option_name(old):
        same = option_name(old) == option_name(new)
        was, now = (
            (old, new)
            if same
            else (_bare(old, difference.after.words) or old, _with_value(new, difference))
        )
        advice = use([now], instead_of=[was])
        return Change(
            _template([now], difference), advice, proven, is_impersonal(now.split(), trouble)
        )
    # `lint` after `test` is the next job, unless it is given the very same things to work on.
    verbs = programs.subcommands(difference.before)
    operands = [w for w in difference.before.words[1:] if w not in verbs and not option_name(w)]
    same_work = operands and len(difference.dropped) + len(difference.added) == 2
    same_work = same_work and old in trouble.quoted
    if not (are_alike(old, new) or new in trouble.suggested or same_work):
        return None
    if len(programs.subcommands(difference.after)) > len(verbs) > 0:
        return _run_instead(difference, proven)
    return Change(_template([new], difference), use([new], instead_of=[old]), proven)


def _successor(old: str, difference: Difference) -> str:
    alike = (word for word in difference.added if are_alike(old.lstrip("-"), word.lstrip("-")))
    new = next(alike, "") or dict(difference.swaps).get(old, "")
    if option_name(old) and not option_name(new):
        options = [word for word in difference.added if is_substantial(word)]
        return options[0] if len(options) == 1 else ""
    return new


def _is_lasting(word: str, trouble: Trouble) -> bool:
    """Could it come up again, unlike a file name, a number or a search pattern?"""
    if option_name(word):
        return True
    keyword = re.fullmatch(r"[A-Za-z@][A-Za-z:,@/_-]{0,40}", word) is not None
    is_path = "/" in word and not word.startswith(("@", "origin/"))
    is_guess = trouble.error_class == "missing_path" or programs.reads_files(trouble.step)
    return keyword and not is_path and not is_guess


def order(trouble: Trouble, difference: Difference) -> Change | None:
    """The same words, with an option moved or with `--` put in."""
    old, new = difference.before.words, difference.after.words
    if trouble.noise or old == new or difference.dropped:
        return None
    if difference.added == ("--",) and new[-1] != "--":
        follower = new[new.index("--") + 1]
        is_path = trouble.step.program == "git" and not option_name(follower)
        what = _DASHED if programs.reads_files(trouble.step) else _PATHS if is_path else _PASSED_ON
        advice = Wording(f"Put `--` before {what.en}.", f"在{what.zh}前加 `--`。")
        return Change(_template(["--"], difference), advice, portable=True)
    moved = next((word for word in trouble.mentioned if option_name(word) and word in new), "")
    if not moved or difference.added or moved not in old:
        return None
    option, is_earlier = option_name(moved), new.index(moved) < old.index(moved)
    side = Wording("before", "之前") if is_earlier else Wording("after", "之后")
    advice = Wording(
        f"Put `{option}` {side.en} the other arguments.", f"把 `{option}` 放在其他参数{side.zh}。"
    )
    return Change(f"{option} {side.en} the rest", advice)


def subcommand_added(trouble: Trouble, difference: Difference) -> Change | None:
    """A word was put in front, as `run` in `npm run lint`."""
    old, new = difference.before.words, difference.after.words
    inserted = len(old) > 1 and new[2:] == old[1:] and new[1].isalpha()
    blamed = inserted and old[1] in trouble.mentioned and not trouble.noise
    return _run_instead(difference, proven=True) if blamed else None


def sibling_script(trouble: Trouble, difference: Difference) -> Change | None:
    """A sibling of the script worked, as `test:ci` for `test`, on what the error says it lacked."""
    old, new = programs.title(difference.before), programs.title(difference.after)
    if trouble.noise or not new.startswith((f"{old}:", f"{old}-", f"{old}_")):
        return None
    return _run_instead(difference, proven=bool(trouble.asked_for or trouble.error_class))


def quoting(trouble: Trouble, difference: Difference) -> Change | None:
    requoted = difference.requoted
    if not requoted or trouble.noise:
        return None
    if not (difference.same_arguments or any(word in trouble.mentioned for word in requoted)):
        return None
    typed = difference.after.spelled[difference.after.words.index(requoted[0])]
    marks = [mark for mark in "*?[(&$!\\ #{" if mark in requoted[0]]
    if not marks or typed == requoted[0]:
        return None
    mark = f"`{marks[0]}`"
    what = Wording("a space", "空格") if marks[0] == " " else Wording(mark, f" {mark} ")
    quotes = Wording("single quotes", "单引号") if "'" in typed else Wording("quotes", "引号")
    advice = Wording(
        f"Put an argument that holds {what.en} in {quotes.en}.",
        f"给含{what.zh}的参数加{quotes.zh}。",
    )
    return Change("'...'", advice, portable=True)


def options(trouble: Trouble, difference: Difference) -> Change | None:
    """Options were added, or left out, while what the command works on stayed."""
    if any(word in _REHEARSALS for word in difference.added) or not difference.same_task:
        return None
    added = [w for w in difference.added if is_substantial(w) and _bare(w, difference.before.words)]
    dropped = [word for word in difference.dropped if is_substantial(word)]
    asked = [word for word in added if _is_asked_for(word, trouble)]
    if asked and not trouble.noise:
        added, dropped = asked, []
    elif not _are_the_only_change(trouble, difference, added, dropped):
        return None
    shown = [_with_value(word, difference) for word in added[:3]]
    gone = [name for word in dropped if (name := _bare(word, difference.after.words))]
    if not shown:
        replaced = not all(map(option_name, difference.added))
        return _left_out(gone, proven=True) if gone and not replaced else None
    if gone and gone != [option_name(word.split()[0]) for word in shown]:
        advice = use(shown, instead_of=gone)
    else:
        verb, code = Wording("Pass", "传入") if gone else Wording("Add", "加上"), as_code(shown)
        advice = Wording(f"{verb.en} {code.en}.", f"{verb.zh} {code.zh}。")
    # One option for another is a correction. Two for one is more often a different job.
    proven = not gone or len(shown) == len(gone) == 1
    portable = is_impersonal(" ".join(shown).split(), trouble)
    return Change(_template(shown, difference), advice, proven, portable)


def _are_the_only_change(
    trouble: Trouble, difference: Difference, added: list[str], dropped: list[str]
) -> bool:
    before, step = difference.before.words, trouble.step
    values = {after for word, after in pairwise(before) if word in dropped and word != "--"}
    values -= set(trouble.mentioned)  # what the error is about was the command's subject
    if not all(option_name(word) or word in values for word in difference.dropped):
        return False
    if not (added or dropped) or max(len(added), len(dropped)) > 2:
        return False
    if step.program in programs.COMPILERS:  # the same source failed, so it was the options
        return bool(added)
    if trouble.noise or trouble.error_class in ("missing_path", *OF_SURROUNDINGS):
        return False
    if trouble.error_class == "unknown_flag":
        return False  # the option that it refused is still there
    return not programs.reads_files(step) or len(added) == len(dropped) == 1


def value_form(trouble: Trouble, difference: Difference) -> Change | None:
    """The error says what form a value must have, and one value was written anew."""
    one_value = len(difference.swaps) == len(difference.dropped) == len(difference.added) == 1
    if trouble.noise or trouble.error_class or not one_value or not difference.same_task:
        return None
    if not _DEMAND.search(trouble.signature.lower()) or option_name(difference.added[0]):
        return None
    if trouble.step.program in programs.INTERPRETERS and not programs.subcommands(trouble.step):
        return None  # that value is a program, and the error is about its data
    before = difference.before.words
    option = option_name(before[before.index(difference.dropped[0]) - 1])
    what = Wording(f"`{option}`", f" `{option}` ") if option else Wording("it", "它")
    advice = Wording(f"Give {what.en} a value of that form.", f"给{what.zh}传符合该格式的值。")
    return Change(_template([option], difference), advice)


def file_type(trouble: Trouble, difference: Difference) -> Change | None:
    """The program was handed a kind of file that it cannot take."""
    culprits = [word for word in difference.dropped if word in trouble.mentioned]
    if trouble.error_class or difference.added or not culprits or len(difference.after.words) < 2:
        return None
    _, dot, ending = culprits[0].rpartition(".")
    kept = [word for word in difference.after.words[1:] if "." in word]
    if not dot or not ending.isalpha() or not kept or any(w.endswith(ending) for w in kept):
        return None
    advice = Wording(f"Do not pass it `.{ending}` files.", f"不要给它传 `.{ending}` 文件。")
    return Change(f"... without *.{ending}", advice, portable=True)


def _left_out(options: list[str], proven: bool) -> Change:
    return Change(f"... without {' '.join(options)}", leave_out(options), proven, True)


def _run_instead(difference: Difference, proven: bool) -> Change:
    title = programs.title(difference.after)
    advice = Wording(f"Run `{title}` instead.", f"改为运行 `{title}`。")
    return Change(f"{title} ...", advice, proven)


def _template(words: list[str], difference: Difference) -> str:
    title = programs.title(difference.after).split()
    return " ".join([*title, *(word for word in words if word and word not in title), ELIDED])


def _is_asked_for(word: str, trouble: Trouble) -> bool:
    option = option_name(word)
    bundled = [f"-{letter}" for letter in option[1:]] if re.fullmatch(r"-\w{2,3}", option) else []
    return any(one in trouble.asked_for for one in (option, option.removesuffix("-file"), *bundled))


def _bare(option: str, others: tuple[str, ...]) -> str:
    """The option's name. Of several switches in one word, those that the other try lacks."""
    shared = "".join(word for word in others if _SWITCHES.fullmatch(word))
    if not _SWITCHES.fullmatch(option) or option[1] not in shared:
        return option_name(option)
    letters = "".join(letter for letter in option[1:] if letter not in shared)
    return letters and f"-{letters}"


def _with_value(option: str, difference: Difference) -> str:
    """The option with its value, if that is new and would hold for another run."""
    before, after = difference.before.words, difference.after.words
    name = _bare(option, before) or option
    _, equals, value = option.partition("=")
    following = "".join(after[after.index(option) + 1 :][:1])
    is_new = after.count(following) > before.count(following) and not option_name(following)
    if not equals and is_new and name == option:
        value = following
    if not value or name == "--":
        return name
    lasting = re.fullmatch(r"[\w@.:/,*+-]{1,40}", value) and not re.search(r"\d{3}", value)
    return f"{name}{equals or ' '}{value if lasting and not _PER_RUN.fullmatch(name) else ELIDED}"
