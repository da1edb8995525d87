"""Reading a host's other settings, and what they say about our hooks."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import tr
from twiceshy.files import editor
from twiceshy.files.json_text import JsonError, JsonText
from twiceshy.hook.project import repository
from twiceshy.hosts.install_parts import HOOK_NAME, InstallTarget


def settings_in(file: Path) -> dict[str, Any]:
    """Return the settings, which are empty if their file is missing or broken."""
    try:
        return parsed(editor.read(file).before)
    except TwiceshyError:
        return {}


def parsed(text: str) -> dict[str, Any]:
    try:
        value = JsonText(text, lenient=True).value
    except JsonError:
        return {}
    return value if isinstance(value, dict) else {}


def at(value: object, *route: str) -> Any:
    """The value at these keys, or None."""
    for step in route:
        value = value.get(step) if isinstance(value, dict) else None
    return value


def project_of(site: InstallTarget) -> Path:
    """Return the target's project, or else the one that the user is in."""
    return site.project or Path((repository(str(Path.cwd())) or (".",))[0]).absolute()


def events_of_others(settings: dict[str, Any]) -> list[str]:
    """Return the events that have a handler which is not ours."""
    events = settings.get("hooks")
    return [
        event
        for event, entries in (events.items() if isinstance(events, dict) else ())
        for entry in (entries if isinstance(entries, list) else ())
        if isinstance(entry, dict) and _has_another(entry)
    ]


def _has_another(entry: dict[str, Any]) -> bool:
    handlers = entry["hooks"] if isinstance(entry.get("hooks"), list) else [entry]
    return any(HOOK_NAME not in str(handler) for handler in handlers)


def rival_in(site: InstallTarget, files: Iterable[Path], events: Collection[str]) -> str | None:
    """Name another tool's hook on an event for which the host keeps only one context."""
    title = site.host.title
    for file in files:
        for event in filter(events.__contains__, events_of_others(settings_in(file))):
            return tr(
                f"{file} has another {event} hook, and {title} keeps the context of only one. "
                "If that hook gives any, ours can be lost: remove it, or make it silent.",
                f"{file} 中还有另一个 {event} 钩子，而 {title} 只保留其中一个的上下文。"
                "如果那个钩子会提供上下文，我们的就可能丢失：请移除它，或让它不输出内容。",
            )
    return None
