"""Version and environment managers that wait for a folder to be trusted."""

from twiceshy.core.language import Wording
from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="mise_untrusted",
        about=About.PROJECT,
        phrases=(
            "mise error * are not trusted",
            "mise error * is not trusted",
            "config files in * are not trusted",
        ),
        cause=Wording(
            "mise has not been told to trust this folder's config, as in any new clone or worktree",
            "mise 还不信任这个目录的配置，新的克隆或 worktree 都是如此",
        ),
        remedy=Wording(
            "Ask the user to approve `mise trust` for it.", "请用户批准对它运行 `mise trust`。"
        ),
        tags=("mise", "environment"),
        any_program=True,
    ),
    ErrorClass(
        name="direnv_blocked",
        about=About.PROJECT,
        phrases=("direnv: error * is blocked",),
        cause=Wording(
            "direnv has not been allowed to load this folder's `.envrc`",
            "direnv 还未获准加载这个目录的 `.envrc`",
        ),
        remedy=Wording(
            "Ask the user to approve `direnv allow` for it.", "请用户批准对它运行 `direnv allow`。"
        ),
        tags=("direnv", "environment"),
        any_program=True,
    ),
)
