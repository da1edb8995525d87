"""The argument that made a tool's failed call work."""

import re
from collections.abc import Mapping

from twiceshy.core.language import Wording
from twiceshy.core.lessons import Fix
from twiceshy.core.text import listed
from twiceshy.hook import signature
from twiceshy.safety import safeguards

Arguments = Mapping[str, str]

MAX_CHANGED = 2
_KEY = re.compile(r"[A-Za-z_-][\w-]{0,40}", re.ASCII)
_KEYWORD = re.compile(r"[A-Za-z][A-Za-z_:-]{0,50}\d{0,2}|\d{1,6}")
_WORD = re.compile(r"[\w:-]+")
_COMMENTS = ("description", "explanation", "reason", "summary")
# Their values belong to one run.
_PER_RUN = re.compile(
    r"(?i:path|file|dir|folder|url|uri|number|selector|line|offset|index)|(?:^|_)(?:id|ref)s?$|Ids?$"
)
_SWITCH = re.compile(
    r"(?i)force|confirm|skip|secure|safe|danger|bypass|verif|overwrite|sudo|admin|allow|ignore"
    r"|dry.?run|sandbox|approv"
)
_OVERRIDES = Wording("overrides a check of the tool's", "绕过了工具的一项检查")


def differing(before: Arguments, after: Arguments) -> list[str]:
    keys = dict.fromkeys([*before, *after])
    return [key for key in keys if before.get(key) != after.get(key) and key not in _COMMENTS]


def judge(
    before: Arguments, after: Arguments, error: str, call_id: str, *, may_add: bool
) -> tuple[Fix, str] | None:
    """The fix, and the name in the folded error that it is about, if any."""
    keys = differing(before, after)
    if not keys or len(keys) > MAX_CHANGED or not all(map(_KEY.fullmatch, keys)):
        return None
    gone = [key for key in keys if key not in after]
    new = [key for key in keys if key not in before]
    is_anchored = any(after.get(key) == value for key, value in before.items())
    blamed = next((key for key in keys if _names(error, key)), "")
    if gone and new:
        if before[gone[0]] != after[new[0]]:
            return None
        template, name = new[0], blamed
        advice = Wording(
            f"Pass `{new[0]}` instead of `{gone[0]}`.", f"传 `{new[0]}`，不要传 `{gone[0]}`。"
        )
    elif gone == keys and is_anchored:
        template, name, names = f"without {' '.join(gone)}", blamed, _listed(gone)
        advice = Wording(f"Leave out {names.en}.", f"不要传 {names.zh}。")
    elif new == keys and may_add and (is_anchored or not before):
        shown = [f"{key}: {after[key]}" if after[key] in ("true", "false") else key for key in new]
        template, name, names = " ".join(shown), blamed, _listed(shown)
        advice = Wording(f"Pass {names.en} too.", f"还要传 {names.zh}。")
    elif not (gone or new) and len(keys) == 1 and (swap := _swap(keys[0], before, after, error)):
        was, now, name = swap
        template = f"{keys[0]}: {now}"
        advice = Wording(
            f"In `{keys[0]}`, use `{now}` instead of `{was}`.",
            f"在 `{keys[0]}` 中用 `{now}` 代替 `{was}`。",
        )
    else:
        return None
    risks = safeguards.risks("\n".join(after.values()), "\n".join(before.values()))
    risks += (_OVERRIDES,) if _SWITCH.search(f"{' '.join(keys)} {template}") else ()
    fix = Fix(call_id=call_id, template=template, advice=advice, proven=bool(name), risks=risks)
    return fix, name


def _swap(key: str, before: Arguments, after: Arguments, error: str) -> tuple[str, str, str] | None:
    """One word of a value gave way to another, and the error points at it."""
    old, new = _WORD.findall(before[key]), _WORD.findall(after[key])
    pairs = {pair for pair in zip(old, new, strict=False) if pair[0] != pair[1]}
    if len(old) != len(new) or len(pairs) != 1 or _PER_RUN.search(key):
        return None
    [(was, now)] = pairs
    if not (_KEYWORD.fullmatch(was) and _KEYWORD.fullmatch(now)) or "<" in before[key] + after[key]:
        return None
    if len(old) == 1 and _names(error, key) and (was.isdigit() or not _names(error, was)):
        # A limit is worth knowing only if the error states it.
        return (was, now, key) if not now.isdigit() or _names(error, now) else None
    # With a lone argument replaced, the agent may simply have asked for something else.
    is_retry = len(old) > 1 or len(before) > 1 or _are_akin(was, now) or _names(error, now)
    return (was, now, was) if _names(error, was) and is_retry and not was.isdigit() else None


def _are_akin(one: str, other: str) -> bool:
    one, other = one.lower(), other.lower()
    return one in other or other in one or one[:4] == other[:4]


def _names(error: str, word: str) -> bool:
    return signature.find(word.lower(), error) is not None


def _listed(names: list[str]) -> Wording:
    return listed([f"`{name}`" for name in names])
