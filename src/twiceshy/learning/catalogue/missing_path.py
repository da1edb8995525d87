"""A file or folder is not where the command says."""

from twiceshy.core.language import Wording
from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="missing_path",
        about=About.PROJECT,
        phrases=(
            ": no such file or directory",
            "no such file or directory:",
            "[errno 2] no such file or directory",
            "no such file or directory (os error 2)",
            "no such file or directory @",
            "没有那个文件或目录",
            "没有那个文件或者目录",
            "cd: can't cd to",
            "cd: the directory '*' does not exist",
            "awk: can't open file",
            "awk: cannot open",
            "error: file or directory not found:",
            "start directory is not importable",
            "pathspec '*' did not match any file",
            "pathspec '*' did not match any files",
            "unknown revision or path not in the working tree",
            "fatal: path '*' does not exist in",
            "fatal: path '*' exists on disk, but not in",
            "路径规格 '*' 未匹配任何",
            "未知的版本或路径不存在于工作区中",
            "stat *: directory not found",
            "no files matching the pattern * found",
            "no files matching * were found",
            "cannot find path '*' because it does not",
            "could not find a part of the path",
            "the system cannot find the path specified",
            "the system cannot find the file specified",
            "找不到路径'*'",
            "系统找不到指定的路径",
            "系统找不到指定的文件",
        ),
        cause=Wording(
            "A file or folder that the command needs is not there", "命令需要的文件或目录不存在"
        ),
        remedy=Wording(
            "Check the current directory, and list or search for the path before using it.",
            "确认当前目录，使用路径前先列出或搜索一下。",
        ),
        tags=("path",),
        any_program=True,
        in_warnings=True,
    ),
)
