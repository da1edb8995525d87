"""Paths that git will not take as they were given."""

from twiceshy.core.language import Wording
from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="git_ignored_path",
        about=About.PROJECT,
        phrases=(
            "the following paths are ignored by one of your .gitignore files",
            "下列路径根据您的一个 .gitignore 文件而被忽略",
        ),
        cause=Wording(
            "A path given to `git add` is ignored in this repository",
            "传给 `git add` 的某个路径被这个仓库忽略了",
        ),
        remedy=Wording(
            "Leave it out; stage files that are already tracked with `git add -u`.",
            "去掉它；已跟踪的文件用 `git add -u` 暂存。",
        ),
        tags=("git", "ignore"),
    ),
    ErrorClass(
        name="git_move_untracked",
        about=About.TOOL,
        phrases=(
            "fatal: not under version control, source=",
            "fatal: source directory is empty, source=",
        ),
        cause=Wording("`git mv` moves only tracked files", "`git mv` 只能移动已跟踪的文件"),
        remedy=Wording("Use plain `mv` for the others.", "其他文件直接用 `mv`。"),
        tags=("git",),
    ),
    ErrorClass(
        name="git_remove_modified",
        about=About.TOOL,
        phrases=(
            "the following file has local modifications",
            "the following files have local modifications",
        ),
        cause=Wording(
            "`git rm` does not delete a file with uncommitted changes",
            "`git rm` 不会删除有未提交改动的文件",
        ),
        remedy=Wording(
            "Check whether they matter; `git rm --cached` untracks it and keeps it.",
            "先确认这些改动是否重要；`git rm --cached` 会取消跟踪并保留文件。",
        ),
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
        cause=Wording(
            "git does not read options that come after paths or `--`",
            "git 不解析写在路径或 `--` 之后的选项",
        ),
        remedy=Wording(
            "Put options first, then revisions, then `--` and the paths.",
            "先写选项，再写版本，最后是 `--` 和路径。",
        ),
        tags=("git", "flag"),
        certain=True,
    ),
    ErrorClass(
        name="git_dubious_ownership",
        about=About.MACHINE,
        phrases=("detected dubious ownership in repository",),
        cause=Wording(
            "git distrusts this repository, because another user owns it",
            "这个仓库属于另一个用户，所以 git 不信任它",
        ),
        remedy=Wording("Ask the user whether it should be trusted.", "问用户是否应该信任它。"),
        tags=("git", "permissions"),
        any_program=True,
    ),
)
