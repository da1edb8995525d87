"""Our hooks in Claude Code's settings, and what an organisation's settings say about them."""

import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from twiceshy.core.language import tr
from twiceshy.hosts.hooks import SettingsHooks
from twiceshy.hosts.install_parts import InstallTarget
from twiceshy.hosts.neighbours import settings_in

_MANAGED_FOLDERS = {
    "darwin": "/Library/Application Support/ClaudeCode",
    "win32": "C:/Program Files/ClaudeCode",
}


@dataclass(frozen=True, kw_only=True)
class ClaudeHooks(SettingsHooks):
    # Cursor runs these hooks too, and can take silence before a call for a denial.
    always_answered: tuple[str, ...] = ("PreToolUse",)

    def command(self, site: InstallTarget, event: str) -> str:
        return site.hook_command(event, in_bash=True, answers=event in self.always_answered)

    def is_installed(self, site: InstallTarget) -> bool:
        """Hooks that lack the answer for Cursor work all the same, and `init` adds it."""
        plain = replace(self, always_answered=())
        return super().is_installed(site) or SettingsHooks.is_installed(plain, site)

    def obstacle(self, site: InstallTarget) -> str | None:
        for key in ("allowManagedHooksOnly", "disableAllHooks"):
            setting = [file for file in _managed_files() if key in settings_in(file)]
            if setting and settings_in(file := setting[-1])[key] is True:
                return tr(
                    f"`{key}` in {file} keeps Claude Code from running our hooks. Ask whoever "
                    "manages this machine to allow them. `twiceshy learn` works without hooks.",
                    f"{file} 中的 `{key}` 使 Claude Code 不会运行我们的钩子。"
                    "请联系这台机器的管理员放行。`twiceshy learn` 不需要钩子也能运行。",
                )
        return super().obstacle(site)


def _managed_files() -> list[Path]:
    """Return the files that an administrator writes. A later one overrides an earlier one."""
    usual = _MANAGED_FOLDERS.get(sys.platform, "/etc/claude-code")
    folder = Path(os.environ.get("CLAUDE_CODE_MANAGED_SETTINGS_PATH") or usual)
    return [folder / "managed-settings.json", *sorted(folder.glob("managed-settings.d/*.json"))]
