"""What the Agent Skills specification asks of a SKILL.md's front matter."""

import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from twiceshy.core.language import tr
from twiceshy.hosts.skill_document import Document

LONGEST = {"name": 64, "description": 1024, "compatibility": 500}
KEYS = (*LONGEST, "license", "allowed-tools", "metadata")


class Problem(NamedTuple):
    line: int
    text: str
    is_invalid: bool = True  # else a key that the specification lacks, which a host may define


def is_name(name: str) -> bool:
    """Return whether a skill's name is valid.

    Letters of any script count, as in the reference validator.
    """
    name = unicodedata.normalize("NFKC", name)
    is_spelled = name == name.lower() and all(map(str.isalnum, name.split("-")))
    return is_spelled and len(name) <= LONGEST["name"]


def problems(document: Document, folder_name: str) -> list[Problem]:
    return sorted(_problems(document, folder_name))


def _problems(document: Document, folder_name: str) -> Iterator[Problem]:
    if fault := document.fault:
        yield Problem(1, tr(f"The front matter is invalid: {fault}.", f"元数据头无效：{fault}。"))
        if not document.fields:
            return
    for key in ("name", "description"):
        if not document.scalar(key):
            text = tr(f"`{key}` is missing or is not text.", f"缺少 `{key}`，或者它不是文本。")
            yield Problem(1, text)
    for key, (value, line) in document.fields.items():
        if text := _wrong_with(key, document, folder_name):
            yield Problem(line, text)
        elif key == "metadata" and isinstance(value, str | list) and not fault:
            text = tr("`metadata` must hold `key: value` lines.", "`metadata` 下应是键值对。")
            yield Problem(line, text)
    if others := [key for key in document.fields if key not in KEYS]:
        keys = tr(", ", "、").join(f"`{key}`" for key in others)
        text = tr(
            f"Not in the specification: {keys}. Unless a host needs it there, use `metadata`.",
            f"规范里没有这些字段：{keys}。除非宿主需要，否则请移到 `metadata` 下。",
        )
        yield Problem(document.fields[others[0]].line, text, is_invalid=False)


def _wrong_with(key: str, document: Document, folder_name: str) -> str:
    if key not in LONGEST or not (value := document.scalar(key)):
        return ""
    written = document.lines[document.fields[key].line - 1]
    if key not in written and key in written.lower():
        return tr(f"Write the key `{key}` in lower case.", f"字段名 `{key}` 要用小写。")
    if (size := len(value)) > (most := LONGEST[key]):
        return tr(
            f"`{key}` has {size:,} characters. The most allowed is {most:,}.",
            f"`{key}` 有 {size:,} 个字符，最多允许 {most:,} 个。",
        )
    if key != "name":
        return ""
    if not is_name(value):
        return tr(
            "`name` may hold only lower-case letters and digits, with single hyphens between.",
            "`name` 只能包含小写字母和数字，中间可用单个连字符分隔。",
        )
    if unicodedata.normalize("NFKC", value) != unicodedata.normalize("NFKC", folder_name):
        return tr(
            f"`name` is `{value}`, but the folder is `{folder_name}`. They must be the same.",
            f"`name` 是 `{value}`，而文件夹名是 `{folder_name}`。两者必须相同。",
        )
    return ""
