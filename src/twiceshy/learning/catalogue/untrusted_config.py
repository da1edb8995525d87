"""Version and environment managers that wait for a folder to be trusted."""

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
        cause=(
            "mise has not been told to trust this folder's config, as in any new clone or worktree"
        ),
        remedy="Ask the user to approve `mise trust` for it.",
        tags=("mise", "environment"),
        any_program=True,
    ),
    ErrorClass(
        name="direnv_blocked",
        about=About.PROJECT,
        phrases=("direnv: error * is blocked",),
        cause="direnv has not been allowed to load this folder's `.envrc`",
        remedy="Ask the user to approve `direnv allow` for it.",
        tags=("direnv", "environment"),
        any_program=True,
    ),
)
