"""The kinds of value that a setting can have. Each raises ValueError saying what it expects."""

import re
from collections.abc import Callable
from pathlib import PureWindowsPath

from twiceshy.core.language import tr
from twiceshy.core.yaml_read import Plain

_SWITCH = {"on": True, "true": True, "yes": True, "off": False, "false": False, "no": False}


def whole(value: Plain) -> int:
    if isinstance(value, str) and re.fullmatch(r"[0-9]{1,5}", value.strip()):
        return int(value)
    raise ValueError(tr("must be a whole number from 0 to 99999", "必须是 0 到 99999 之间的整数"))


def fraction(value: Plain) -> float:
    if isinstance(value, str) and re.fullmatch(r"0?\.[0-9]{1,4}|0|1(\.0{1,4})?", value.strip()):
        return float(value)
    raise ValueError(tr("must be a number from 0 to 1", "必须是 0 到 1 之间的数"))


def out_of_ten(value: Plain) -> float:
    if isinstance(value, str) and re.fullmatch(
        r"[0-9](\.[0-9]{1,4})?|10(\.0{1,4})?", value.strip()
    ):
        return float(value)
    raise ValueError(tr("must be a number from 0 to 10", "必须是 0 到 10 之间的数"))


def one_of(*choices: str) -> Callable[[Plain], str]:
    def parse(value: Plain) -> str:
        if isinstance(value, str) and value.strip().lower() in choices:
            return value.strip().lower()
        raise ValueError(
            tr(f"must be one of {', '.join(choices)}", f"必须是 {'、'.join(choices)} 之一")
        )

    return parse


def switch(value: Plain) -> bool:
    if isinstance(value, str) and value.strip().lower() in _SWITCH:
        return _SWITCH[value.strip().lower()]
    raise ValueError(tr("must be on or off", "必须是 on 或 off"))


def patterns(value: Plain) -> tuple[str, ...]:
    import re2

    options = re2.Options()
    options.log_errors = False
    items = _texts(value)
    for number, item in enumerate(items, start=1):
        try:
            re2.compile(item, options)
        except re2.error as error:
            # RE2 goes on to quote the pattern, which may spell out the secret it is meant to hide.
            reason = error.args[0].decode(errors="replace").partition(":")[0]
            raise ValueError(
                tr(
                    f"item {number} is not an RE2 pattern ({reason}; "
                    "RE2 has no lookaround or backreferences)",
                    f"第 {number} 项不是有效的 RE2 正则表达式"
                    f"（{reason}；RE2 不支持环视和反向引用）",
                )
            ) from None
    return items


def folders(value: Plain) -> tuple[str, ...]:
    items = _texts(value)
    for number, item in enumerate(items, start=1):
        if not item.startswith(("/", "~", "*")) and not PureWindowsPath(item).is_absolute():
            raise ValueError(
                tr(
                    f"item {number} must be a full path, or start with ~ or *",
                    f"第 {number} 项必须是完整路径，或以 ~ 或 * 开头",
                )
            )
    return items


def _texts(value: Plain) -> tuple[str, ...]:
    items = []
    for number, item in enumerate(value if isinstance(value, list) else [value], start=1):
        if not isinstance(item, str) or not item.strip():
            raise ValueError(
                tr(
                    f"item {number} must be some text, in 'single quotes'",
                    f"第 {number} 项必须是文本，并用单引号括起来",
                )
            )
        # Inside double quotes YAML turns \b into a backspace, and the item would never match.
        if re.search(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", item):
            raise ValueError(
                tr(
                    f"item {number} has a control character; use 'single quotes'",
                    f"第 {number} 项含有控制字符，应改用单引号",
                )
            )
        items.append(item)
    return tuple(items)
