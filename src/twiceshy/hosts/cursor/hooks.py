"""Our entries in Cursor's `hooks.json`, which lists each event's commands with no groups."""

import sqlite3

from twiceshy.core.language import tr
from twiceshy.files.editor import Edit
from twiceshy.files.json_text import JsonError, JsonText
from twiceshy.hook.dialects.cursor import EDITORS, REPLY
from twiceshy.hosts.hooks import TIMEOUT_SECONDS
from twiceshy.hosts.install_parts import (
    InstallPart,
    InstallTarget,
    Part,
    explained,
    is_blank,
    is_our_hook,
    json_start,
)

_CHANGING = "|".join(("Shell", *EDITORS))
# Each event with its name in `hook.wire`, and the tools that it is wanted for.
EVENTS = {
    "sessionStart": ("SessionStart", ""),
    "beforeSubmitPrompt": ("UserPromptSubmit", ""),
    "preToolUse": ("PreToolUse", f"{_CHANGING}|Read"),
    "postToolUse": ("PostToolUse", _CHANGING),
    "postToolUseFailure": ("PostToolUseFailure", "Shell"),
    "afterAgentResponse": (REPLY, ""),
    "stop": ("Stop", ""),
    "sessionEnd": ("SessionEnd", ""),
}


class CursorHooks(InstallPart):
    part = Part.HOOKS

    def plan_install(self, site: InstallTarget) -> Edit:
        edit = self._read(site)
        edit = edit.then(json_start(edit.after))
        with explained(edit):
            document = _parsed(edit.after)
            if "version" not in document.value:
                document.set([], {"version": 1})
            ours = _ours(document)
            site = site.beside(command for _, _, command in ours)
            for event, (name, matcher) in EVENTS.items():
                command = site.hook_command(name, answers=True)
                own = [(index, text) for one, index, text in ours if one == event]
                for index in (index for index, text in own if text != command):
                    document.replace(["hooks", event, index, "command"], command)
                if own:
                    continue
                entry = {"command": command, "timeout": TIMEOUT_SECONDS}
                entry |= {"matcher": matcher} if matcher else {}
                if event in document.value.get("hooks", {}):
                    document.append(["hooks", event], entry)
                else:
                    document.set(["hooks"], {event: [entry]})
        return edit.then(document.splices)

    def plan_uninstall(self, site: InstallTarget, db: sqlite3.Connection | None) -> Edit:
        edit = self._unwound(db, self._read(site))
        if is_blank(edit.after):
            return edit
        with explained(edit):
            document = _parsed(edit.after)
            for event, index, _ in reversed(_ours(document)):
                if len(document.value["hooks"][event]) > 1:
                    document.remove(["hooks", event, index])
                else:
                    document.remove(["hooks", event])
        return edit.then(document.splices)


def _parsed(text: str) -> JsonText:
    document = JsonText(text, lenient=True)
    events = document.value.get("hooks", {}) if isinstance(document.value, dict) else None
    if not (isinstance(events, dict) and all(isinstance(one, list) for one in events.values())):
        shape = '{"hooks": {"EVENT": [...]}}'
        raise JsonError(1, tr(f"the file must be shaped as {shape}", f"文件的结构必须是 {shape}"))
    return document


def _ours(document: JsonText) -> list[tuple[str, int, str]]:
    """Return the event, position and command of each of our entries."""
    return [
        (event, index, entry["command"])
        for event, entries in document.value.get("hooks", {}).items()
        for index, entry in enumerate(entries)
        if isinstance(entry, dict) and is_our_hook(entry.get("command"))
    ]
