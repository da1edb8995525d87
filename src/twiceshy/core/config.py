"""The settings, and the files that they come from. A new setting is one field of `Config`."""

import contextlib
import difflib
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, TypeVar

from twiceshy.core import config_values as values
from twiceshy.core import textfile, yaml_edit, yaml_read
from twiceshy.core.errors import TwiceshyError, UsageError
from twiceshy.core.yaml_read import Plain, YamlError

MAX_BYTES = 64 * 1024
PROJECT_FILES = (".twiceshy/config.yaml", ".twiceshy/config.local.yaml")
# A project's file arrives with a clone, so it gets no say in privacy.
PROJECT_SECTION = "recall"
DEFAULT = "default"

Value = int | float | bool | str | tuple[str, ...]
_T = TypeVar("_T", bound=Value)


def _setting(key: str, parse: Callable[[Plain], _T], default: _T, description: str) -> _T:
    declared = {"key": key, "parse": parse, "description": description}
    return field(default=default, metadata=declared)


@dataclass(frozen=True)
class Config:
    brief_tokens: int = _setting(
        "recall.brief_tokens",
        values.whole,
        400,
        "The most tokens of lessons that an agent is given when a session starts.",
    )
    hint_tokens: int = _setting(
        "recall.hint_tokens",
        values.whole,
        80,
        "The most tokens in the hint that follows a known failure.",
    )
    prompt_tokens: int = _setting(
        "recall.prompt_tokens",
        values.whole,
        800,
        "The most tokens of hints on prompts in one session.",
    )
    language: str = _setting(
        "language",
        values.one_of("auto", "en", "zh"),
        "auto",
        "The language of lessons, reports and errors: en, zh, or auto to follow your locale.",
    )
    notices: bool = _setting(
        "notices",
        values.switch,
        True,
        "Whether you get one line at your next prompt when something was learned (on or off).",
    )
    redact_patterns: tuple[str, ...] = _setting(
        "privacy.redact_patterns",
        values.patterns,
        (),
        r"More text to redact before anything is stored, as RE2 patterns: ['ACME-\d{6}'].",
    )
    exclude_projects: tuple[str, ...] = _setting(
        "privacy.exclude_projects",
        values.folders,
        (),
        "Folders or globs that are never learned from: ['~/clients', '*/secret-*'].",
    )
    command_failure: bool = _setting(
        "hooks.enabled.command_failure",
        values.switch,
        True,
        "Whether to learn from commands and tool calls that fail.",
    )
    user_correction: bool = _setting(
        "hooks.enabled.user_correction",
        values.switch,
        True,
        "Whether to learn from the rules that you state and the corrections that you make.",
    )
    api_error: bool = _setting(
        "hooks.enabled.api_error",
        values.switch,
        True,
        "Whether to learn from services that refuse, fail or time out.",
    )
    knowledge_outdated: bool = _setting(
        "hooks.enabled.knowledge_outdated",
        values.switch,
        True,
        "Whether to learn what was deprecated, renamed or removed.",
    )
    capability_gap: bool = _setting(
        "hooks.enabled.capability_gap",
        values.switch,
        True,
        "Whether to record what an agent says it cannot do, or you wish it could.",
    )
    better_approach: bool = _setting(
        "hooks.enabled.better_approach",
        values.switch,
        True,
        "Whether to record a better way that you point out.",
    )
    semantic: bool = _setting(
        "dedup.semantic",
        values.switch,
        True,
        "Whether other wordings of a rule are merged into it, and not only the same words.",
    )
    semantic_threshold: float = _setting(
        "dedup.semantic_threshold",
        values.fraction,
        0.85,
        "How alike two rules must be, from 0 to 1, before a merge is considered.",
    )
    cross_session_window: int = _setting(
        "dedup.cross_session_window",
        values.whole,
        0,
        "Merge other wordings only into rules heard within this many days; 0 is no limit.",
    )
    nudge: bool = _setting(
        "nudge.enabled",
        values.switch,
        True,
        "Whether an agent is asked, in one line, to record a likely rule or a reflection.",
    )
    nudges_per_session: int = _setting(
        "nudge.per_session",
        values.whole,
        2,
        "The most nudges in one session.",
    )


@dataclass(frozen=True)
class Setting:
    key: str
    description: str
    default: Value
    attribute: str
    parse: Callable[[Plain], Value]

    def value(self, config: Config) -> Value:
        current: Value = getattr(config, self.attribute)
        return current

    def shown(self, config: Config) -> str:
        """The current value as the file would spell it."""
        return yaml_edit.render(_spelled(self.value(config)))


SETTINGS = tuple(
    Setting(default=getattr(Config, each.name), attribute=each.name, **each.metadata)
    for each in fields(Config)
)
_BY_KEY = {setting.key: setting for setting in SETTINGS}
_SECTIONS = {key[:at] for key in _BY_KEY for at, mark in enumerate(key) if mark == "."}


@dataclass(frozen=True)
class Loaded:
    config: Config
    sources: dict[str, str]  # each key's file, or "default"
    warnings: tuple[str, ...]


def load(user_file: Path, project_root: Path | None = None) -> Loaded:
    """A broken user file raises, since carrying on would ignore its privacy settings."""
    warnings: list[str] = []
    layers = [(user_file, _read(user_file, warnings, is_project=False))]
    for file in [project_root / name for name in PROJECT_FILES] if project_root else []:
        # TWICESHY_HOME can put the user's own file where a project's would be.
        if file == user_file:
            continue
        try:
            layers.append((file, _read(file, warnings, is_project=True)))
        except TwiceshyError as error:
            warnings.append(f"{error} Until then the file is ignored.")
    chosen: dict[str, Any] = {}
    sources = dict.fromkeys(_BY_KEY, DEFAULT)
    for file, layer in layers:
        for key, value in layer.items():
            chosen[_BY_KEY[key].attribute], sources[key] = value, str(file)
    return Loaded(Config(**chosen), sources, tuple(warnings))


def template() -> str:
    parts = ["# twiceshy's settings, at their defaults. To change one, remove its `# `.\n"]
    for setting in SETTINGS:
        about = textwrap.fill(
            setting.description, 96, initial_indent="## ", subsequent_indent="## "
        )
        parts.append(f"{about}\n# {setting.key}: {setting.shown(Config())}\n")
    return "\n".join(parts)


def with_value(text: str, key: str, raw_value: str) -> str:
    """The text of a config file with one key set. A list takes `[a, b]`, or one item."""
    setting = setting_named(key)
    given: Plain = raw_value
    if isinstance(setting.default, tuple) and raw_value.lstrip().startswith("["):
        # One pattern can start with a bracket too: `[A-Z]{3}-\d+`.
        with contextlib.suppress(YamlError):
            if (node := yaml_read.parse(raw_value)).kind == "list":
                given = node.plain
    try:
        value = setting.parse(given)
    except ValueError as error:
        raise UsageError(f"{key} {error}.") from error
    try:
        return yaml_edit.set_key(text, key, _spelled(value))
    except YamlError as error:
        raise _broken("The config file", error) from error


def without_key(text: str, key: str) -> str:
    """The text of a config file without one key. A misspelt key that is there can go too."""
    try:
        if all(entry.key != key for entry in yaml_read.entries(text)):
            setting_named(key)
            return text
        return yaml_edit.remove_key(text, key)
    except YamlError as error:
        raise _broken("The config file", error) from error


def setting_named(key: str) -> Setting:
    if key not in _BY_KEY:
        raise UsageError(_unknown(key))
    return _BY_KEY[key]


def _read(file: Path, warnings: list[str], *, is_project: bool) -> dict[str, Value]:
    data = textfile.read_bytes(file, MAX_BYTES)
    if not data:
        return {}
    text, _ = textfile.decode(data, file)
    try:
        entries = yaml_read.entries(text)
    except YamlError as error:
        raise _broken(file, error) from error
    layer: dict[str, Value] = {}
    for entry in entries:
        key, node = entry.key, entry.value
        if key not in _BY_KEY and (node.kind == "map" or (key in _SECTIONS and node.is_null)):
            continue
        place = f"{file}, line {textfile.line_number(text, entry.name.start)}"
        if key in _SECTIONS:
            example = next(known for known in _BY_KEY if known.startswith(f"{key}."))
            raise TwiceshyError(f"{place}: {key} takes no value. Set a key such as {example}.")
        if key not in _BY_KEY:
            warnings.append(f"{place}: {_unknown(key)}")
        elif is_project and not key.startswith(f"{PROJECT_SECTION}."):
            warnings.append(
                f"{place}: a project cannot set {key}, so it is ignored. "
                "Set it for yourself with `twiceshy config set`."
            )
        elif key in layer:
            raise TwiceshyError(f"{place}: {key} is set twice. Keep one of them.")
        elif not node.is_null:
            try:
                layer[key] = _BY_KEY[key].parse(node.plain)
            except ValueError as error:
                raise TwiceshyError(f"{place}: {key} {error}. Correct or remove it.") from error
    return layer


def _broken(file: Path | str, error: YamlError) -> TwiceshyError:
    return TwiceshyError(f"{file}, {error}. Correct or remove that line.")


def _unknown(key: str) -> str:
    # Cut and escaped, because a cloned project's file chooses this text.
    key = key[:60]

    def likeness(known: str) -> float:
        spellings = (known, known.rpartition(".")[2])
        return max(difflib.SequenceMatcher(None, key.lower(), s).ratio() for s in spellings)

    return f"{key!r} is not a setting. The nearest is {max(_BY_KEY, key=likeness)}."


def _spelled(value: Value) -> yaml_edit.Value:
    if isinstance(value, bool):
        return "on" if value else "off"
    return list(value) if isinstance(value, tuple) else str(value)
