"""What Codex's `config.toml` says about our hooks and its instruction files."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import tr
from twiceshy.files import editor, toml_text
from twiceshy.hosts.hooks import SettingsHooks
from twiceshy.hosts.install_parts import InstallTarget
from twiceshy.hosts.neighbours import at


def read(folder: Path) -> dict[str, Any]:
    """Return the settings, which are empty if their file is missing or broken."""
    file = folder / "config.toml"
    try:
        return toml_text.parse(editor.read(file).before)
    except (TwiceshyError, toml_text.TomlError):
        return {}


class CodexHooks(SettingsHooks):
    def obstacle(self, site: InstallTarget) -> str | None:
        """Return why Codex will not run our hooks, such as a config that turns hooks off.

        A project's config overrides the user's. `codex_hooks` is the switch's older name.
        """
        folders = [*([site.project / ".codex"] if site.project else []), site.host.folder]
        for folder in folders:
            features = read(folder).get("features")
            for key in ("hooks", "codex_hooks"):
                if at(features, key) is True:
                    return super().obstacle(site)
                if at(features, key) is False:
                    file = folder / "config.toml"
                    return tr(
                        f"Codex runs no hook until you remove `{key} = false` from [features] "
                        f"in {file}.",
                        f"在你从 {file} 的 [features] 中删除 `{key} = false` 之前，"
                        "Codex 不会运行任何钩子。",
                    )
        return super().obstacle(site)

    def distrust(self, site: InstallTarget) -> str | None:
        states, file = at(read(site.host.folder), "hooks", "state"), self.file(site)
        places = self.places(site)
        events = json.loads(self._read(site).before)["hooks"] if places else {}
        for event, group, index in places:
            label = re.sub("(?<=.)(?=[A-Z])", "_", event).lower()
            saved = [at(states, f"{one}:{label}:{group}:{index}") for one in (file, file.resolve())]
            hashes = {str(at(one, "trusted_hash")) for one in saved if _is_on(one)}
            if not hashes:
                return tr(
                    f"Codex skips the hooks in {file} until you trust them. Start `codex`, and "
                    "type /hooks.",
                    f"在你信任 {file} 中的钩子之前，Codex 会跳过它们。"
                    "请启动 `codex`，然后输入 /hooks。",
                )
            current = _trust_hash(label, events[event][group], index)
            if current and current not in hashes:
                return tr(
                    f"The {event} hook in {file} has changed since you trusted it, so Codex skips "
                    "it. Start `codex`, type /hooks, and trust it again.",
                    f"{file} 中的 {event} 钩子在你信任之后有过改动，所以 Codex 会跳过它。"
                    "请启动 `codex`，输入 /hooks，重新信任它。",
                )
        return None


def _is_on(state: object) -> bool:
    return isinstance(state, dict) and "trusted_hash" in state and state.get("enabled") is not False


def _trust_hash(label: str, group: dict[str, Any], index: int) -> str | None:
    """Return the hash by which Codex trusts a hook, or None if the user has added keys to it."""
    handler = group["hooks"][index]
    if handler.keys() != {"type", "command", "timeout"}:
        return None
    identity = {"event_name": label, "hooks": [handler | {"async": False}]}
    if group.get("matcher") is not None:
        identity["matcher"] = group["matcher"]
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"
