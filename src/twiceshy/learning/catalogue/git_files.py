"""Paths that git will not take as they were given."""

from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="git_ignored_path",
        about=About.PROJECT,
        phrases=(
            "the following paths are ignored by one of your .gitignore files",
            "下列路径根据您的一个 .gitignore 文件而被忽略",
        ),
        cause="A path given to `git add` is ignored in this repository",
        remedy="Leave it out; stage files that are already tracked with `git add -u`.",
        tags=("git", "ignore"),
    ),
    ErrorClass(
        name="git_move_untracked",
        about=About.TOOL,
        phrases=(
            "fatal: not under version control, source=",
            "fatal: source directory is empty, source=",
        ),
        cause="`git mv` moves only tracked files",
        remedy="Use plain `mv` for the others.",
        tags=("git",),
    ),
    ErrorClass(
        name="git_remove_modified",
        about=About.TOOL,
        phrases=(
            "the following file has local modifications",
            "the following files have local modifications",
        ),
        cause="`git rm` does not delete a file with uncommitted changes",
        remedy="Check whether they matter; `git rm --cached` untracks it and keeps it.",
        tags=("git",),
    ),
    ErrorClass(
        name="git_option_order",
        about=About.TOOL,
        phrases=(
            "must come before non-option arguments",
            "pathspec '-m' did not match",
            "fatal: bad flag '*' used after filename",
        ),
        cause="git does not read options that come after paths or `--`",
        remedy="Put options first, then revisions, then `--` and the paths.",
        tags=("git", "flag"),
        certain=True,
    ),
    ErrorClass(
        name="git_dubious_ownership",
        about=About.MACHINE,
        phrases=("detected dubious ownership in repository",),
        cause="git distrusts this repository, because another user owns it",
        remedy="Ask the user whether it should be trusted.",
        tags=("git", "permissions"),
        any_program=True,
    ),
)
