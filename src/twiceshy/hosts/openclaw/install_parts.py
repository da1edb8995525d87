"""Our plugin's files, and its entries in `openclaw.json`."""

import json
import sqlite3
from dataclasses import replace
from pathlib import Path

from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import Wording, tr
from twiceshy.files.editor import Edit
from twiceshy.files.json_text import JsonText
from twiceshy.hosts import plugin
from twiceshy.hosts.base import Host
from twiceshy.hosts.install_parts import InstallPart, InstallTarget, Part, explained, json_start
from twiceshy.hosts.neighbours import at
from twiceshy.hosts.openclaw import settings
from twiceshy.hosts.own_file import OwnFile
from twiceshy.hosts.servers import NAME, ServerEntry

_ENTRY = ("plugins", "entries", NAME)
_HOOKS = (*_ENTRY, "hooks")
_ACCESS = "allowConversationAccess"
_MANIFEST = {
    "id": NAME,
    "name": NAME,
    "description": "Hands lessons from earlier sessions back to the agent.",
    "activation": {"onStartup": True},
    "contracts": {"agentToolResultMiddleware": ["openclaw"]},
    "configSchema": {"type": "object", "additionalProperties": False},
}


class _Manifest(OwnFile):
    """Our plugin's manifest.

    It is installed first and removed last, since OpenClaw fails on code with no manifest.
    """

    def obstacle(self, site: InstallTarget) -> str | None:
        found, file = settings.read(site.host.folder), _settings_file(site.host)
        switches = (("plugins", "enabled"), (*_ENTRY, "enabled"), (*_HOOKS, "allowPromptInjection"))
        keys = [".".join(route) for route in switches if at(found, *route) is False]
        keys += ["plugins.deny"] * (NAME in _names(found, "deny"))
        if not keys:
            return None
        return tr(
            f"{keys[0]} in {file} keeps twiceshy's plugin from working. Change it there.",
            f"{file} 中的 {keys[0]} 使 twiceshy 的插件无法工作。请在该文件中修改。",
        )

    def plan_uninstall(self, site: InstallTarget, db: sqlite3.Connection | None) -> Edit:
        if CODE.is_theirs(CODE.plan_install(site)):
            return self._read(site)
        return super().plan_uninstall(site, db)


class _Keys(InstallPart):
    def plan_install(self, site: InstallTarget) -> Edit:
        edit = replace(self._read(site), mode=0o600)  # OpenClaw will put keys in it
        edit = edit.then(json_start(edit.after))
        with explained(edit):
            document = JsonText(edit.after, lenient=True)
            self._add(edit.path, document)
        return edit.then(document.splices)

    def plan_uninstall(self, site: InstallTarget, db: sqlite3.Connection | None) -> Edit:
        edit = self._unwound(db, self._read(site))
        if NAME not in edit.after:
            return edit
        with explained(edit):
            document = JsonText(edit.after, lenient=True)
            self._remove(document)
        return edit.then(document.splices)

    def _add(self, file: Path, document: JsonText) -> None:
        raise NotImplementedError

    def _remove(self, document: JsonText) -> None:
        raise NotImplementedError


class _Entry(_Keys):
    part = Part.PLUGIN

    def _add(self, file: Path, document: JsonText) -> None:
        """Enable the plugin, unless the user has switched it off."""
        if at(document.value, *_ENTRY, "enabled") is None:
            _check_route(file, document.value, _ENTRY)
            document.set(_ENTRY, {"enabled": True})

    def _remove(self, document: JsonText) -> None:
        if at(document.value, *_ENTRY) is not None:
            document.prune(_ENTRY)


class _Consent(_Keys):
    part = Part.CONSENT

    def _add(self, file: Path, document: JsonText) -> None:
        if at(document.value, *_HOOKS, _ACCESS) is not True:
            _check_route(file, document.value, _HOOKS)
            document.set(_HOOKS, {_ACCESS: True})
        # A list shuts out every plugin that it does not name, so none is ever begun or emptied.
        if (allowed := _names(document.value, "allow")) and NAME not in allowed:
            document.append(["plugins", "allow"], NAME)

    def _remove(self, document: JsonText) -> None:
        if NAME in (allowed := _names(document.value, "allow")) and len(allowed) > 1:
            document.remove(["plugins", "allow", allowed.index(NAME)])
        if at(document.value, *_HOOKS, _ACCESS) is True:
            document.prune([*_HOOKS, _ACCESS])


class _Server(ServerEntry):
    def plan_install(self, site: InstallTarget) -> Edit:
        edit = super().plan_install(site)
        if edit.changes:
            _check_route(edit.path, settings.read(site.host.folder), self.route)
        return edit


def _names(found: object, key: str) -> list[object]:
    names = at(found, "plugins", key)
    return names if isinstance(names, list) else []


def _check_route(file: Path, found: object, route: tuple[str, ...]) -> None:
    for depth in range(len(route) + 1):
        key = ".".join(route[:depth])
        if not isinstance(found, dict):
            raise TwiceshyError(
                tr(
                    f"{key or 'The whole'} of {file} must be an object. The file was left alone: "
                    "correct it, then try again.",
                    f"{file} 的{f' {key} ' if key else '内容'}应为一个对象。"
                    "文件未作改动，请改正后重试。",
                )
            )
        # With a key of ours beside it, OpenClaw would refuse to write that section itself.
        if depth and "$include" in found:
            raise TwiceshyError(
                tr(
                    f"{file} takes {key} from another file, with $include, and was left alone. "
                    "Move that section into it, then run `twiceshy init` again.",
                    f"{file} 的 {key} 通过 $include 取自另一个文件，未作改动。"
                    "请把这一部分移入该文件，再运行 `twiceshy init`。",
                )
            )
        found = found.get(route[depth], {}) if depth < len(route) else None


def _settings_file(host: Host) -> Path:
    return settings.file(host.folder)


CODE = OwnFile(
    user_file=lambda host: host.folder / "extensions" / NAME / "index.mjs",
    text=lambda site: plugin.text(site, "twiceshy.hosts.openclaw"),
    comment=plugin.COMMENT,
)
MANIFEST = _Manifest(
    user_file=lambda host: host.folder / "extensions" / NAME / "openclaw.plugin.json",
    text=lambda _: json.dumps(_MANIFEST, indent=2) + "\n",
)
ENTRY = _Entry(user_file=_settings_file)
CONSENT = _Consent(
    user_file=_settings_file,
    consent=Wording(
        "twiceshy's plugin asks for conversation access (`allowConversationAccess`), and for a "
        "place in `plugins.allow` if you keep that list. It then sees each prompt, and stores "
        "none. Without that, agents get no brief and no hints on prompts, and learning is late.",
        "twiceshy 的插件请求访问对话（`allowConversationAccess`）；如果你设置了 `plugins.allow`，"
        "它还请求加入该列表。之后它能看到每条提示词，但不会保存。"
        "没有这项同意，智能体收不到简报和针对提示词的提示，学习也会滞后。",
    ),
)
SERVER = _Server(user_file=_settings_file, route=("mcp", "servers"), lenient=True)
