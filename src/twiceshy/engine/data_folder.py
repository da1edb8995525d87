"""Finding the data folder and its language setting, without opening the store."""

import contextlib
import os
from pathlib import Path

from twiceshy.core import language
from twiceshy.core.errors import TwiceshyError
from twiceshy.engine import data_folder_fallback

CONFIG_FILE = "config.yaml"


def find() -> Path:
    folder = _usual()
    is_chosen = os.environ.get("TWICESHY_HOME") and os.path.isdir(folder)
    return folder if is_chosen else data_folder_fallback.find() or folder


def _usual() -> Path:
    if moved := os.environ.get("TWICESHY_HOME"):
        try:
            return Path(moved).expanduser().absolute()
        except RuntimeError:
            raise TwiceshyError(
                language.tr(
                    f"TWICESHY_HOME is {moved}, but that user has no home folder. Use a full path.",
                    f"TWICESHY_HOME 是 {moved}，但这个用户没有主目录。请改用完整路径。",
                )
            ) from None
    from platformdirs import user_data_path

    return user_data_path("twiceshy", appauthor=False)


def choose_language(folder: Path) -> None:
    """Set the language from the config, or from the locale if the config is broken.

    It must run before any message is built or printed.
    """
    language.choose(language.AUTO)
    if os.path.exists(folder / CONFIG_FILE):
        from twiceshy.core import config_files

        with contextlib.suppress(TwiceshyError):
            language.choose(config_files.load(folder / CONFIG_FILE).config.language)
