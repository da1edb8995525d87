"""Our entry among a host's MCP servers."""

import contextlib
import sqlite3
from collections.abc import Iterator, Mapping
from enum import StrEnum
from pathlib import Path, PurePath
from typing import Any, TypeGuard

from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import tr
from twiceshy.files import editor, toml_text
from twiceshy.files.editor import Edit
from twiceshy.files.json_text import JsonError, JsonText
from twiceshy.files.splices import Splice, between
from twiceshy.files.toml_text import TomlError
from twiceshy.hosts.base import Host

NAME = "twiceshy"
LAUNCHER_NAME = "twiceshy-mcp.sh"
MAX_BYTES = 256 * 1024 * 1024  # Claude Code keeps caches and history in the same file
_INSTALL, _UNINSTALL = "register server", "unregister server"


class Standing(StrEnum):
    REGISTERED = "registered"
    DISABLED = "disabled"  # by the user, in the host's settings
    MISSING = "missing"


class _Json:
    def __init__(self, text: str, key: str) -> None:
        self._start = [] if text.strip(" \t\r\n") else [Splice(0, "", "{}" if text else "{}\n")]
        self._document = JsonText("".join(one.inserted for one in self._start) + text)
        self._key = key
        self.value = self._document.value

    def set(self, keys: Mapping[str, object]) -> list[Splice]:
        document, route = self._document, [self._key, NAME]
        if self._key not in self.value:
            document.append([], {NAME: keys}, key=self._key)
        elif NAME not in self.value[self._key]:
            document.append([self._key], keys, key=NAME)
        else:
            for key, value in keys.items():
                if key in self.value[self._key][NAME]:
                    document.remove([*route, key])
                document.append(route, value, key=key)
        return self._start + document.splices

    def remove(self) -> list[Splice]:
        self._document.remove([self._key, NAME] if len(self.value[self._key]) > 1 else [self._key])
        return self._document.splices


class _Toml:
    def __init__(self, text: str, key: str) -> None:
        self._text, self._key = text, key
        self.value = toml_text.parse(text)

    def set(self, keys: Mapping[str, object]) -> list[Splice]:
        return between(self._text, toml_text.with_keys(self._text, self._key, NAME, keys))

    def remove(self) -> list[Splice]:
        return between(self._text, toml_text.without(self._text, self._key, NAME))


def plan_install(host: Host, launcher: Path) -> Edit:
    """Whatever the user has added to our entry stays."""
    edit = _read(host)
    with _explained(edit):
        document, servers = _parsed(host, edit)
        if NAME in servers and not _is_ours(servers[NAME]):
            raise TwiceshyError(
                tr(
                    f"{edit.path} already has an MCP server named {NAME}, which was left alone. "
                    "To use ours, remove or rename that one, then run `twiceshy init` again.",
                    f"{edit.path} 中已有一个名为 {NAME} 的 MCP 服务器，未作改动。"
                    "要使用我们的服务器，请先移除它或给它改名，再运行 `twiceshy init`。",
                )
            )
        entry = servers.get(NAME, {})
        keys: dict[str, object] = {"command": str(launcher), "args": [host.name]}
        for key, value in host.server_settings.items():
            theirs = entry.get(key)
            if isinstance(value, list) and isinstance(theirs, list):
                value = theirs + [one for one in value if one not in theirs]
            keys[key] = value
        keys = {key: value for key, value in keys.items() if entry.get(key) != value}
        return edit.then(document.set(keys)) if keys else edit


def plan_uninstall(host: Host, db: sqlite3.Connection | None) -> Edit:
    """Back to the original bytes where the journal can; otherwise just our entry goes."""
    edit = _read(host)
    if db is not None:
        edit = editor.unwound(db, edit, _INSTALL)
    if LAUNCHER_NAME not in edit.after:
        return edit
    with _explained(edit):
        document, servers = _parsed(host, edit)
        return edit.then(document.remove()) if _is_ours(servers.get(NAME)) else edit


def apply_install(db: sqlite3.Connection | None, edit: Edit, actor: str) -> None:
    editor.apply(db, edit, actor, _INSTALL)
    if edit.exists and not edit.existed:
        edit.real_path.chmod(0o600)  # the host will put keys in it, and keep this mode


def apply_uninstall(db: sqlite3.Connection | None, edit: Edit, actor: str) -> None:
    editor.apply(db, edit, actor, _UNINSTALL)


def standing(host: Host, launcher: Path) -> Standing:
    try:
        entry = _parsed(host, _read(host))[1].get(NAME)
    except (TwiceshyError, JsonError, TomlError):
        return Standing.MISSING
    if not _is_ours(entry) or entry["command"] != str(launcher):
        return Standing.MISSING
    return Standing.DISABLED if entry.get("enabled") is False else Standing.REGISTERED


def diff(edit: Edit) -> str:
    """Our own text alone: in these files even the line that gains a comma may hold a key."""
    lines = [f"--- {edit.path}", f"+++ {edit.path}"]
    for _, removed, inserted in edit.splices:
        for sign, text in (("-", removed), ("+", inserted)):
            lines += [sign + line for line in text.splitlines() if line.strip(", ")]
    return "\n".join(lines)


def _read(host: Host) -> Edit:
    return editor.read(host.servers_file(host), limit=MAX_BYTES)


def _parsed(host: Host, edit: Edit) -> tuple[_Json | _Toml, dict[str, Any]]:
    """The file, and the servers in it."""
    key = host.servers_key
    document = (_Toml if edit.path.suffix == ".toml" else _Json)(edit.after, key)
    servers = document.value.get(key, {}) if isinstance(document.value, dict) else None
    if not isinstance(servers, dict):
        raise TwiceshyError(
            tr(
                f"{edit.path} must hold its servers by name, under {key}. "
                "The file was left alone: correct it, then try again.",
                f"{edit.path} 应在 {key} 之下按名称列出服务器。文件未作改动，请改正后重试。",
            )
        )
    return document, servers


def _is_ours(entry: object) -> TypeGuard[dict[str, Any]]:
    command = entry.get("command") if isinstance(entry, dict) else None
    return isinstance(command, str) and PurePath(command).name == LAUNCHER_NAME


@contextlib.contextmanager
def _explained(edit: Edit) -> Iterator[None]:
    try:
        yield
    except (JsonError, TomlError) as error:
        raise TwiceshyError(
            tr(
                f"{edit.path}, {error}. The file and its MCP servers were left alone: "
                "correct it, then try again.",
                f"{edit.path}，{error}。文件及其中的 MCP 服务器未作改动，请改正后重试。",
            )
        ) from error
