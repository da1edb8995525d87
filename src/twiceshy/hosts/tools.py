"""Which calls of tools other than the shell are reported, and with what."""

from msgspec import Raw
from msgspec.json import Decoder

from twiceshy.core.events import Outcome
from twiceshy.hosts.jsonl import attempt, trim

# For each tool with a recent failure, how many of its successes are still to be reported.
Watched = dict[str, int]

SKILL_TOOLS = frozenset({"Skill", "activate_skill", "skill"})
_WEB_TOOLS = frozenset({"WebFetch", "WebSearch", "web_search", "webfetch", "websearch"})
_CONTENT_KEYS = frozenset(
    {"content", "contents", "diff", "edits", "filetext", "files", "patch", "repl"}
    | {age + what for age in ("old", "new") for what in ("source", "str", "string", "text")}
)
_LONGEST_VALUE = 600
_SUCCESSES_WATCHED = 3
_MOST_WATCHED = 16
_ARGUMENTS = Decoder(dict[str, Raw])
_TEXT = Decoder(str)


def is_remote(tool: str) -> bool:
    return tool.startswith("mcp__") or tool in _WEB_TOOLS


def is_reported(watched: Watched, tool: str, outcome: Outcome) -> bool:
    if is_remote(tool) or tool in SKILL_TOOLS:
        return True
    if outcome in (Outcome.FAILED, Outcome.BLOCKED):
        watched[tool] = _SUCCESSES_WATCHED
        trim(watched, _MOST_WATCHED)
        return True
    if outcome is not Outcome.OK or tool not in watched:
        return False
    if left := watched.pop(tool) - 1:
        watched[tool] = left
    return True


def arguments(given: bytes | Raw) -> dict[str, str]:
    """A long value is left out whole, because it could not be redacted once cut."""
    found = {}
    for key, raw in (attempt(_ARGUMENTS, given) or {}).items():
        if len(raw) > _LONGEST_VALUE or key.lower().replace("_", "") in _CONTENT_KEYS:
            found[key] = f"<{len(raw)} bytes>"
        else:
            text = attempt(_TEXT, raw)
            found[key] = bytes(raw).decode(errors="replace") if text is None else text
    return found
