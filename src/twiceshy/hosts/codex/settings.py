"""What Codex's `config.toml` says about our hooks and its instruction files."""

import re
from pathlib import Path
from typing import Any

from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import tr
from twiceshy.files import editor, toml_text
from twiceshy.hosts.hooks import SettingsHooks
from twiceshy.hosts.install_parts import InstallTarget


def read(folder: Path) -> dict[str, Any]:
    """Empty if it is missing or broken."""
    file = folder / "config.toml"
    try:
        return toml_text.parse(editor.read(file).before)
    except (TwiceshyError, toml_text.TomlError):
        return {}


class CodexHooks(SettingsHooks):
    def distrust(self, site: InstallTarget) -> str | None:
        hooks, file = read(site.host.folder).get("hooks"), self.file(site)
        state = hooks.get("state") if isinstance(hooks, dict) else None
        for event, group, index in self.places(site):
            place = f"{re.sub('(?<=.)(?=[A-Z])', '_', event).lower()}:{group}:{index}"
            names = (f"{one}:{place}" for one in (file, file.resolve()))
            if not (isinstance(state, dict) and any(_is_on(state.get(one)) for one in names)):
                return tr(
                    f"Codex skips the hooks in {file} until you trust them. Start `codex`, and "
                    "type /hooks.",
                    f"在你信任 {file} 中的钩子之前，Codex 会跳过它们。"
                    "请启动 `codex`，然后输入 /hooks。",
                )
        return None


def _is_on(state: object) -> bool:
    return isinstance(state, dict) and "trusted_hash" in state and state.get("enabled") is not False
