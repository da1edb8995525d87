"""Reading a small YAML file as dotted keys, each with its position in the text."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from twiceshy.core.language import Wording, tr
from twiceshy.core.textfile import line_number

MAX_DEPTH = 8
_QUOTE_IT = Wording(
    "Put a value with any of \\ * : # [ in 'single quotes'", "含有 \\ * : # [ 的值要用单引号括起来"
)
_USE_SPACES = Wording("Use spaces, not tabs", "请用空格，不要用制表符")

Plain = str | list["Plain"] | dict[str, "Plain"] | None


class YamlError(Exception):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(tr(f"line {line}: {problem}", f"第 {line} 行：{problem}"))


@dataclass
class Node:
    """A YAML value and its position in the text.

    Scalars stay text: YAML's own guesses (`no`, `010`, a date) are never wanted here.
    """

    kind: Literal["scalar", "list", "map"]
    start: int
    end: int
    text: str = ""
    is_null: bool = False
    is_flow: bool = False
    children: list["Node"] = field(default_factory=list)  # a map's keys and values alternate

    @property
    def pairs(self) -> list[tuple["Node", "Node"]]:
        return list(zip(self.children[::2], self.children[1::2], strict=True))

    @property
    def plain(self) -> Plain:
        if self.kind == "map":
            return {key.text: value.plain for key, value in self.pairs}
        if self.kind == "list":
            # In a list of folders, `~` is the home folder and not YAML's null.
            return [item.text if item.kind == "scalar" else item.plain for item in self.children]
        return None if self.is_null else self.text


@dataclass(frozen=True)
class Entry:
    key: str  # dotted, however the file nests it
    name: Node
    value: Node
    parent: Node


def entries(text: str) -> list[Entry]:
    """Every key in the order written, each section before the keys inside it."""
    root = parse(text)
    if root.is_null:
        return []
    if root.kind != "map":
        problem = tr(
            "expected `key: value` lines, with a space after the colon",
            "每行应写成 `key: value`，冒号后面要有空格",
        )
        raise YamlError(line_number(text, root.start), problem)
    return list(_walk(root, ""))


def _walk(parent: Node, prefix: str) -> Iterator[Entry]:
    for name, value in parent.pairs:
        yield Entry(prefix + name.text, name, value, parent)
        if value.kind == "map":
            yield from _walk(value, f"{prefix}{name.text}.")


def parse(text: str) -> Node:
    # Imported here: most people have no file, and every command would pay for it.
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        with warnings.catch_warnings(action="ignore"):
            return _build(text, YAML(typ="safe", pure=True).parse(text))
    # The parser lets an impossible escape or `%YAML` version through as a built-in error.
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:
        mark = getattr(error, "problem_mark", None)
        offset = mark.index if mark else getattr(error, "position", 0)
        found = getattr(error, "problem", None)
        problem = tr(
            found or "a character that YAML does not allow",
            "YAML 语法有误" if found else "含有 YAML 不允许的字符",
        )
        advice = _USE_SPACES if text.startswith("\t", offset) else _QUOTE_IT
        raise YamlError(
            line_number(text, offset), tr(f"{problem}. {advice}", f"{problem}。{advice}")
        ) from error


def _build(text: str, events: Iterator[Any]) -> Node:
    from ruamel.yaml import events as kinds

    stack = [Node("list", 0, 0)]
    for event in events:
        start, end = event.start_mark.index, event.end_mark.index
        if isinstance(event, kinds.AliasEvent):
            raise YamlError(
                line_number(text, start),
                tr(f"aliases are not supported. {_QUOTE_IT}", f"不支持别名。{_QUOTE_IT}"),
            )
        if isinstance(event, kinds.ScalarEvent):
            is_null = not event.style and event.value.lower() in ("", "~", "null")
            end = start + len(text[start:end].rstrip())
            stack[-1].children.append(Node("scalar", start, end, event.value, is_null))
        elif isinstance(event, kinds.CollectionStartEvent):
            if len(stack) > MAX_DEPTH:
                raise YamlError(
                    line_number(text, start),
                    tr(f"nested more than {MAX_DEPTH} deep", f"嵌套超过了 {MAX_DEPTH} 层"),
                )
            is_map = isinstance(event, kinds.MappingStartEvent)
            node = Node("map" if is_map else "list", start, end, is_flow=bool(event.flow_style))
            stack[-1].children.append(node)
            stack.append(node)
        elif isinstance(event, kinds.CollectionEndEvent):
            node = stack.pop()
            # The parser ends a block at the next token, past comments that are not the block's.
            written = (child.end for child in node.children if child.end > child.start)
            node.end = end if node.is_flow else max(written, default=node.end)
    documents = [node for node in stack[0].children if not node.is_null]
    if len(documents) > 1:
        raise YamlError(
            line_number(text, documents[1].start),
            tr("a second document after `---`", "`---` 之后出现了第二个文档"),
        )
    return documents[0] if documents else Node("scalar", 0, 0, is_null=True)
