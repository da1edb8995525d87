"""Paths, encodings and files on Windows."""

from twiceshy.core.language import Wording
from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="msys_path_conversion",
        about=About.SHELL,
        phrases=(
            "invalid argument/option - '*:/",
            "无效参数/选项 - '*:/",
            "invalid api endpoint: '*:/",
            "the working directory '*:/program files/git/*' is invalid",
            "program files/git/*: no such file or directory",
        ),
        cause=Wording(
            "Git Bash rewrote an argument that starts with `/` into a Windows path",
            "Git Bash 把以 `/` 开头的参数改写成了 Windows 路径",
        ),
        remedy=Wording(
            "Double the slash of a switch (`//F`), or set `MSYS_NO_PATHCONV=1` for that command.",
            "把开关的斜杠写两次（`//F`），或为该命令设置 `MSYS_NO_PATHCONV=1`。",
        ),
        tags=("windows", "git-bash", "path"),
        any_program=True,
        certain=True,
    ),
    ErrorClass(
        name="msys_path_to_native",
        about=About.SHELL,
        phrases=(
            "no such file or directory, open '*:\\tmp\\",
            "no such file or directory, open '*:\\c\\",
            "cannot find module '*:\\tmp\\",
            "cannot find module '*:\\c\\",
            "no such file or directory: '/c/users/",
            "no such file or directory: '\\\\tmp\\\\",
        ),
        cause=Wording(
            "A native Windows program does not understand Git Bash paths such as `/tmp` and `/c/`",
            "Windows 原生程序不认 `/tmp`、`/c/` 这类 Git Bash 路径",
        ),
        remedy=Wording(
            "Give it a relative or `C:/...` path; `cygpath -m` converts one.",
            "给它相对路径或 `C:/...` 路径，可用 `cygpath -m` 转换。",
        ),
        tags=("windows", "git-bash", "path"),
        any_program=True,
        certain=True,
    ),
    ErrorClass(
        name="windows_encoding",
        about=About.MACHINE,
        phrases=(
            ": 'charmap' codec can't",
            ": 'gbk' codec can't",
            ": 'cp932' codec can't",
            ": 'cp949' codec can't",
            ": 'cp950' codec can't",
        ),
        cause=Wording(
            "Python uses a legacy Windows code page here, not UTF-8",
            "这里的 Python 用的是旧式 Windows 代码页，不是 UTF-8",
        ),
        remedy=Wording(
            "Set `PYTHONUTF8=1`, or pass `encoding='utf-8'` when opening files.",
            "设置 `PYTHONUTF8=1`，或在打开文件时传入 `encoding='utf-8'`。",
        ),
        tags=("windows", "python", "encoding"),
        any_program=True,
        certain=True,
    ),
    ErrorClass(
        name="store_python_stub",
        about=About.MACHINE,
        phrases=(
            "python was not found; run without arguments",
            "windowsapps/python: permission denied",
            "windowsapps/python3: permission denied",
        ),
        cause=Wording(
            "The Python name that was used is only a Microsoft Store stub here",
            "所用的 Python 命令在这里只是 Microsoft Store 的占位程序",
        ),
        remedy=Wording(
            "Use `py`, or the project's own interpreter; `python` may work where `python3` does "
            "not.",
            "用 `py` 或项目自己的解释器；`python3` 不行时 `python` 也许可以。",
        ),
        tags=("windows", "python", "path"),
        certain=True,
    ),
    ErrorClass(
        name="windows_locked_file",
        about=About.MACHINE,
        phrases=(
            "because it is being used by another process",
            "ebusy: resource busy or locked",
            "the file is locked by:",
            "failed to remove file '*.exe'",
            "另一个程序正在使用此文件",
            "正由另一进程使用",
        ),
        cause=Wording(
            "Windows cannot change a file that a running process has open",
            "Windows 不能改动正被进程打开的文件",
        ),
        remedy=Wording(
            "Stop the process you started that holds it, or ask the user to close it.",
            "停掉你启动的、占用它的进程，或请用户关闭它。",
        ),
        tags=("windows", "lock"),
        any_program=True,
    ),
)
