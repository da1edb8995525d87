"""Our entries in a settings file whose hooks are laid out as Claude Code's are."""

import contextlib
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import tr
from twiceshy.files.editor import Edit
from twiceshy.files.json_text import JsonError, JsonText, Route
from twiceshy.hosts.install_parts import (
    InstallPart,
    InstallTarget,
    Part,
    explained,
    is_blank,
    is_our_hook,
    json_start,
)

TIMEOUT_SECONDS = 5
# Codex allows SessionEnd no longer, and warns in every session about a hook that asks for more.
SESSION_END_TIMEOUT_SECONDS = 3


@dataclass(frozen=True, kw_only=True)
class SettingsHooks(InstallPart):
    part = Part.HOOKS
    # Each event with its tool matcher. Changing one makes Codex distrust the hook.
    events: Mapping[str, str | None]
    # The narrower matchers of an earlier release. They still work, and `init` widens them.
    earlier: Mapping[str, str] = field(default_factory=dict)
    known_as: Mapping[str, str] = field(default_factory=dict)  # where `hook.wire` has another name
    seconds: int = TIMEOUT_SECONDS
    units_per_second: int = 1  # of `timeout`
    in_bash: bool = False  # on Windows too
    lenient: bool = False  # the host allows comments
    only_keys: frozenset[str] = frozenset()  # with any other, or a BOM, the host skips the file

    def command(self, site: InstallTarget, event: str) -> str:
        return site.hook_command(self.known_as.get(event, event), in_bash=self.in_bash)

    def is_installed(self, site: InstallTarget) -> bool:
        with contextlib.suppress(TwiceshyError):
            return not self._plan(site, {}).changes
        return False

    def plan_install(self, site: InstallTarget) -> Edit:
        return self._plan(site, self.earlier)

    def _plan(self, site: InstallTarget, widened: Mapping[str, str]) -> Edit:
        """Plan the edit that adds our missing hooks and updates those already there.

        Codex trusts a hook by its position, so ours go last and are then only updated in place.
        """
        edit = self._read(site)
        edit = edit.then(json_start(edit.after))
        with explained(edit):
            document = self._parsed(edit.after)
            installed, site = set(), site.beside(one[3] for one in _ours(document.value))
            for event, group, index, text in _ours(document.value):
                installed.add(event)
                if text != (wanted := self.command(site, event)):
                    document.replace(["hooks", event, group, "hooks", index, "command"], wanted)
                its = document.value["hooks"][event][group]
                if len(its["hooks"]) == 1 and its.get("matcher") == widened.get(event, ()):
                    document.replace(["hooks", event, group, "matcher"], self.events[event] or "")
            for event in self.events:
                if event not in installed:
                    _add(document, event, self._group(site, event))
        return edit.then(document.splices)

    def plan_uninstall(self, site: InstallTarget, db: sqlite3.Connection | None) -> Edit:
        edit = self._unwound(db, self._read(site))
        if is_blank(edit.after):
            return edit
        with explained(edit):
            document = self._parsed(edit.after)
            for event, group, index, _ in reversed(_ours(document.value)):
                events = document.value["hooks"]
                if len(events[event][group]["hooks"]) > 1:
                    document.remove(["hooks", event, group, "hooks", index])
                elif len(events[event]) > 1:
                    document.remove(["hooks", event, group])
                else:
                    document.remove(["hooks", event] if len(events) > 1 else ["hooks"])
        return edit.then(document.splices)

    def obstacle(self, site: InstallTarget) -> str | None:
        title = site.host.title
        try:
            edit = self._read(site)
            with explained(edit):
                settings = self._parsed("{}" if is_blank(edit.before) else edit.before).value
        except TwiceshyError as error:
            return str(error)
        if self.only_keys and edit.encoding.mark:
            return tr(
                f"{title} runs no hook from {edit.path} "
                "until you save it as UTF-8 without a byte order mark.",
                f"{title} 不会运行 {edit.path} 中的任何钩子，除非你把它另存为不带 BOM 的 UTF-8。",
            )
        extra = sorted(settings.keys() - self.only_keys) if self.only_keys else []
        if settings.get("disableAllHooks") is True:
            extra.append("disableAllHooks")
        if extra:
            return tr(
                f"{title} runs no hook from {edit.path} until you remove the key {extra[0]!r}.",
                f"{title} 不会运行 {edit.path} 中的任何钩子，除非你删除 {extra[0]!r} 这个键。",
            )
        return None

    def places(self, site: InstallTarget) -> list[tuple[str, int, int]]:
        """The event, group number and handler number of each of our hooks."""
        with contextlib.suppress(TwiceshyError, JsonError):
            return [one[:3] for one in _ours(self._parsed(self._read(site).before).value)]
        return []

    def _parsed(self, text: str) -> JsonText:
        document = JsonText(text, lenient=self.lenient)
        _check_shape(document, self.events)
        return document

    def _group(self, site: InstallTarget, event: str) -> dict[str, Any]:
        seconds = SESSION_END_TIMEOUT_SECONDS if event == "SessionEnd" else self.seconds
        timeout, matcher = seconds * self.units_per_second, self.events[event]
        handlers = [{"type": "command", "command": self.command(site, event), "timeout": timeout}]
        return {"hooks": handlers} if matcher is None else {"matcher": matcher, "hooks": handlers}


def _add(document: JsonText, event: str, group: dict[str, Any]) -> None:
    if "hooks" not in document.value:
        document.append([], {event: [group]}, key="hooks")
    elif event not in document.value["hooks"]:
        document.append(["hooks"], [group], key=event)
    else:
        document.append(["hooks", event], group)


def _ours(settings: dict[str, Any]) -> list[tuple[str, int, int, str]]:
    """The event, group number, handler number and command of each of our handlers."""
    return [
        (event, number, index, handler["command"])
        for event, groups in settings.get("hooks", {}).items()
        for number, group in _objects(groups)
        for index, handler in _objects(group.get("hooks"))
        if is_our_hook(handler.get("command"))
    ]


def _objects(value: object) -> list[tuple[int, dict[str, Any]]]:
    items = value if isinstance(value, list) else []
    return [(index, item) for index, item in enumerate(items) if isinstance(item, dict)]


def _check_shape(document: JsonText, ours: Iterable[str]) -> None:
    def require(kind: type, value: object, route: Route, en: str, zh: str) -> None:
        line = document.line(route)
        if not isinstance(value, kind):
            as_object = tr(f"{en} must be an object, {{...}}", f"{zh}必须是对象 {{...}}")
            as_list = tr(f"{en} must be a list, [...]", f"{zh}必须是列表 [...]")
            raise JsonError(line, as_object if kind is dict else as_list)

    require(dict, document.value, [], "the whole file", "整个文件")
    if "hooks" not in document.value:
        return
    events = document.value["hooks"]
    require(dict, events, ["hooks"], '"hooks"', '"hooks" 的值')
    for event in filter(events.__contains__, ours):
        require(list, events[event], ["hooks", event], f'"{event}"', f'"{event}" 的值')
        for number, group in enumerate(events[event]):
            route: Route = ["hooks", event, number]
            require(dict, group, route, f'each entry of "{event}"', f'"{event}" 的每一项')
            if "hooks" in group:
                require(
                    list, group["hooks"], [*route, "hooks"], '"hooks" here', '此处 "hooks" 的值'
                )
