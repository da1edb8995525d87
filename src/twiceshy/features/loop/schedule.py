"""Having the system run the loop's launcher every half hour, and at boot."""

import contextlib
import os
import plistlib
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import tr
from twiceshy.features.loop import crontab, programs
from twiceshy.files import editor

_UNIT = "twiceshy-loop"
_LABEL = "twiceshy.loop"
_TIMER = """\
[Unit]
Description=twiceshy loop, every half hour

[Timer]
OnCalendar=*:0/30
OnStartupSec=1min

[Install]
WantedBy=timers.target
"""


class Scheduler(Protocol):
    def is_available(self) -> bool: ...

    def entry(self, launcher: Path) -> str:
        """What `install` writes."""

    def is_installed(self, launcher: Path) -> bool: ...

    def is_present(self) -> bool:
        """Return whether the scheduler has anything of ours, even if it is out of date."""

    def install(self, launcher: Path) -> None: ...

    def uninstall(self) -> None: ...


class _Cron:
    def is_available(self) -> bool:
        return shutil.which("crontab") is not None

    def entry(self, launcher: Path) -> str:
        return crontab.block(launcher)

    def is_installed(self, launcher: Path) -> bool:
        return self.is_available() and self.entry(launcher) in crontab.read()

    def is_present(self) -> bool:
        return self.is_available() and crontab.BEGIN in crontab.read()

    def install(self, launcher: Path) -> None:
        crontab.put(self.entry(launcher))

    def uninstall(self) -> None:
        crontab.put("")


@dataclass(frozen=True)
class _Service:
    """A service manager, which reads files of ours and must be told of them."""

    files: Callable[[Path], dict[Path, str]]
    probe: Callable[[], list[str]]  # succeeds if the manager runs
    check: Callable[[], list[str]]  # succeeds if it has our job
    start: Callable[[], list[list[str]]]
    stop: Callable[[], list[str]]

    def is_available(self) -> bool:
        return _succeeds(self.probe())

    def entry(self, launcher: Path) -> str:
        return "\n".join(f"# {file}\n{text}" for file, text in self.files(launcher).items())

    def is_installed(self, launcher: Path) -> bool:
        files = self.files(launcher).items()
        return all(editor.read(f).before == text for f, text in files) and _succeeds(self.check())

    def is_present(self) -> bool:
        return any(file.exists() for file in self.files(Path()))

    def install(self, launcher: Path) -> None:
        _succeeds(self.stop())
        for file, text in self.files(launcher).items():
            _write(_holding(file, text))
        for command in self.start():
            programs.run(command).checked()

    def uninstall(self) -> None:
        _succeeds(self.stop())
        for file in self.files(Path()):
            _write(replace(_holding(file, ""), exists=False))


def _holding(file: Path, text: str) -> editor.Edit:
    return editor.plan(file, lambda _: text)


def _write(edit: editor.Edit) -> None:
    """Apply the edit without journalling it.

    The journal records the launcher instead, whichever scheduler runs it.
    """
    editor.apply(None, edit, "", "")


def _succeeds(command: list[str]) -> bool:
    with contextlib.suppress(TwiceshyError):
        return not programs.run(command).status
    return False


def _units(launcher: Path) -> dict[Path, str]:
    folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd" / "user"
    escapes = {"\\": "\\\\", '"': '\\"', "%": "%%", "$": "$$"}
    command = f'/bin/sh "{str(launcher).translate(str.maketrans(escapes))}"'
    service = f"[Unit]\nDescription=twiceshy loop\n\n[Service]\nType=oneshot\nExecStart={command}\n"
    return {folder / f"{_UNIT}.service": service, folder / f"{_UNIT}.timer": _TIMER}


def _systemctl(*arguments: str) -> list[str]:
    return ["systemctl", "--user", *arguments]


def _launchd_domain() -> str:
    return "gui" if sys.platform == "win32" else f"gui/{os.getuid()}"  # Windows has no user ids


def _plist_file() -> Path:
    return Path.home() / "Library" / "LaunchAgents" / f"{_LABEL}.plist"


def _plist(launcher: Path) -> dict[Path, str]:
    job = {
        "Label": _LABEL,
        "ProgramArguments": [str(launcher)],
        "RunAtLoad": True,
        "StartCalendarInterval": [{"Minute": 0}, {"Minute": 30}],
    }
    return {_plist_file(): plistlib.dumps(job).decode()}


SCHEDULERS: dict[str, Scheduler] = {
    "launchd": _Service(
        files=_plist,
        probe=lambda: ["launchctl", "print", _launchd_domain()],
        check=lambda: ["launchctl", "list", _LABEL],
        start=lambda: [["launchctl", "bootstrap", _launchd_domain(), str(_plist_file())]],
        stop=lambda: ["launchctl", "bootout", f"{_launchd_domain()}/{_LABEL}"],
    ),
    "cron": _Cron(),
    "systemd": _Service(
        files=_units,
        probe=lambda: _systemctl("show-environment"),
        check=lambda: _systemctl("is-active", f"{_UNIT}.timer"),
        start=lambda: [
            _systemctl("daemon-reload"),
            _systemctl("enable", "--now", f"{_UNIT}.timer"),
        ],
        stop=lambda: _systemctl("disable", "--now", f"{_UNIT}.timer"),
    ),
}


def choose(name: str | None) -> str:
    """Return the scheduler to use: the one named, else launchd, one with our job, or any other.

    On macOS a cron job cannot reach the keychain, where git and gh keep their credentials.
    """
    present = [] if name else [one for one, it in SCHEDULERS.items() if it.is_present()]
    wanted = [name] if name else ["launchd", *present, *SCHEDULERS]
    if found := next((one for one in wanted if SCHEDULERS[one].is_available()), None):
        return found
    missing = name or tr("cron, systemd or launchd", "cron、systemd 或 launchd")
    raise TwiceshyError(
        tr(
            f"This machine has no {missing} to use. Have your own scheduler run "
            "`twiceshy loop tick` every 30 minutes.",
            f"这台机器上没有可用的 {missing}。请用你自己的定时工具每 30 分钟运行一次 "
            "`twiceshy loop tick`。",
        )
    )
