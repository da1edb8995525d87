"""Refusing agents' requests in excluded projects, and in sessions with TWICESHY_OFF set."""

import os
from pathlib import Path

from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import tr
from twiceshy.engine.actor import USER, actor
from twiceshy.engine.home import Home
from twiceshy.hook.project import is_excluded
from twiceshy.lessons.projects import exclusions


def is_switched_off() -> bool:
    return os.environ.get("TWICESHY_OFF", "") not in ("", "0")


def check_welcome(home: Home, folder: Path) -> None:
    """Raise if an agent is asking from an excluded project, or with TWICESHY_OFF set."""
    if actor() == USER or not (why := why_unwelcome(home, folder)):
        return
    raise TwiceshyError(
        tr(
            f"{why}, so nothing is given or kept. Carry on without twiceshy's tools and commands.",
            f"{why}，所以既不提供也不保留任何内容。请继续工作，不要使用 twiceshy 的工具和命令。",
        )
    )


def why_unwelcome(home: Home, folder: Path) -> str:
    if is_switched_off():
        return tr("This session runs with TWICESHY_OFF", "这个会话设置了 TWICESHY_OFF")
    if is_excluded(str(folder), exclusions(home.load_config().config.exclude_projects)):
        return tr(
            "This project is in privacy.exclude_projects", "这个项目在 privacy.exclude_projects 中"
        )
    return ""
