"""Our entries in a host's hook settings."""

import contextlib
import shlex
import sqlite3
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import Any

from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import tr
from twiceshy.files import editor
from twiceshy.files.editor import Edit
from twiceshy.files.json_text import JsonError, JsonText, Route
from twiceshy.files.splices import Splice
from twiceshy.hosts.base import Host

LAUNCHER_NAME = "twiceshy-hook.sh"
TIMEOUT_SECONDS = 5
# Codex allows SessionEnd no longer, and warns in every session about a hook that asks for more.
SESSION_END_TIMEOUT_SECONDS = 3
# These hosts skip the whole file if it has any other key, or a byte order mark.
_ONLY_KEYS = {"codex": {"description", "hooks"}}
_INSTALL, _UNINSTALL = "install hooks", "uninstall hooks"


def settings_file(host: Host) -> Path:
    return host.folder / host.hooks_file


def command(host: Host, launcher: Path, event: str) -> str:
    # Without `|| true`, a launcher that has gone could exit 2, which blocks the user's prompt.
    return f"{shlex.quote(str(launcher))} {host.name} {event} || true"


def plan_install(host: Host, launcher: Path) -> Edit:
    """Codex trusts a hook by its place, so ours go last and are then only updated in place."""
    if launcher.name != LAUNCHER_NAME or not launcher.is_absolute():
        raise ValueError(f"the launcher must be an absolute path to {LAUNCHER_NAME}")
    edit = editor.read(settings_file(host))
    if _is_blank(edit.after):
        edit = edit.then([Splice(0, "", "{}" if edit.after else "{}\n")])
    with _explained(edit):
        document = JsonText(edit.after)
        _check_shape(document, host)
        installed = set()
        for event, group, index, text in _ours(document.value):
            installed.add(event)
            if text != (wanted := command(host, launcher, event)):
                document.replace(["hooks", event, group, "hooks", index, "command"], wanted)
        for event in host.hook_events:
            if event not in installed:
                _add(document, event, _group(host, launcher, event))
    return edit.then(document.splices)


def plan_uninstall(host: Host, db: sqlite3.Connection | None) -> Edit:
    """Back to the original bytes where the journal can; otherwise just our entries go."""
    edit = editor.read(settings_file(host))
    if db is not None:
        edit = editor.unwound(db, edit, _INSTALL)
    if _is_blank(edit.after):
        return edit
    with _explained(edit):
        document = JsonText(edit.after)
        _check_shape(document, host)
        for event, group, index, _ in reversed(_ours(document.value)):
            events = document.value["hooks"]
            if len(events[event][group]["hooks"]) > 1:
                document.remove(["hooks", event, group, "hooks", index])
            elif len(events[event]) > 1:
                document.remove(["hooks", event, group])
            else:
                document.remove(["hooks", event] if len(events) > 1 else ["hooks"])
    return edit.then(document.splices)


def apply_install(db: sqlite3.Connection | None, edit: Edit, actor: str) -> None:
    editor.apply(db, edit, actor, _INSTALL)


def apply_uninstall(db: sqlite3.Connection | None, edit: Edit, actor: str) -> None:
    """Works without a store, so that a damaged one never keeps the hooks in."""
    editor.apply(db, edit, actor, _UNINSTALL)


def is_installed(host: Host, launcher: Path) -> bool:
    """Does every event have this launcher? For settings that cannot be read, see `obstacle`."""
    try:
        return not plan_install(host, launcher).changes
    except TwiceshyError:
        return False


def obstacle(host: Host) -> str | None:
    """Why the host would run no hook from its settings, ours or the user's, and what to do."""
    try:
        edit = editor.read(settings_file(host))
        with _explained(edit):
            document = JsonText("{}" if _is_blank(edit.before) else edit.before)
            _check_shape(document, host)
    except TwiceshyError as error:
        return str(error)
    extra = []
    if allowed := _ONLY_KEYS.get(host.name):
        if edit.encoding.mark:
            return tr(
                f"{host.title} runs no hook from {edit.path} "
                "until you save it as UTF-8 without a byte order mark.",
                f"{host.title} 不会运行 {edit.path} 中的任何钩子，"
                "除非你把它另存为不带 BOM 的 UTF-8。",
            )
        extra = sorted(document.value.keys() - allowed)
    if document.value.get("disableAllHooks") is True:
        extra.append("disableAllHooks")
    if extra:
        return tr(
            f"{host.title} runs no hook from {edit.path} until you remove the key {extra[0]!r}.",
            f"{host.title} 不会运行 {edit.path} 中的任何钩子，除非你删除 {extra[0]!r} 这个键。",
        )
    return None


def _group(host: Host, launcher: Path, event: str) -> dict[str, Any]:
    text, matcher = command(host, launcher, event), host.hook_events[event]
    timeout = SESSION_END_TIMEOUT_SECONDS if event == "SessionEnd" else TIMEOUT_SECONDS
    handlers = [{"type": "command", "command": text, "timeout": timeout}]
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
        if _is_ours(handler.get("command"))
    ]


def _objects(value: object) -> list[tuple[int, dict[str, Any]]]:
    items = value if isinstance(value, list) else []
    return [(index, item) for index, item in enumerate(items) if isinstance(item, dict)]


def _is_ours(text: object) -> bool:
    """A command that wraps the launcher, or does more than run it, is the user's own."""
    if not isinstance(text, str) or LAUNCHER_NAME not in text:
        return False
    words = shlex.shlex(text, posix=True, punctuation_chars=True)
    words.whitespace_split, words.commenters = True, ""
    try:
        program, *arguments = words
    except ValueError:
        return False
    return (
        PurePath(program).name == LAUNCHER_NAME
        and all(word.replace("-", "_").isidentifier() for word in arguments[:2])
        and arguments[2:] in ([], ["||", "true"])
    )


def _check_shape(document: JsonText, host: Host) -> None:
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
    for event in filter(events.__contains__, host.hook_events):
        require(list, events[event], ["hooks", event], f'"{event}"', f'"{event}" 的值')
        for number, group in enumerate(events[event]):
            route: Route = ["hooks", event, number]
            require(dict, group, route, f'each entry of "{event}"', f'"{event}" 的每一项')
            if "hooks" in group:
                require(
                    list, group["hooks"], [*route, "hooks"], '"hooks" here', '此处 "hooks" 的值'
                )


def _is_blank(text: str) -> bool:
    return not text.strip(" \t\r\n")


@contextlib.contextmanager
def _explained(edit: Edit) -> Iterator[None]:
    try:
        yield
    except JsonError as error:
        raise TwiceshyError(
            tr(
                f"{edit.path}, {error}. The file was left alone: correct it, then try again.",
                f"{edit.path}，{error}。文件未作改动，请改正后重试。",
            )
        ) from error
