"""Paths, encodings and files on Windows."""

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
        cause="Git Bash rewrote an argument that starts with `/` into a Windows path",
        remedy=(
            "Double the slash of a switch (`//F`), or set `MSYS_NO_PATHCONV=1` for that command."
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
        cause=(
            "A native Windows program does not understand Git Bash paths such as `/tmp` and `/c/`"
        ),
        remedy="Give it a relative or `C:/...` path; `cygpath -m` converts one.",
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
        cause="Python uses a legacy Windows code page here, not UTF-8",
        remedy="Set `PYTHONUTF8=1`, or pass `encoding='utf-8'` when opening files.",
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
        cause="The Python name that was used is only a Microsoft Store stub here",
        remedy=(
            "Use `py`, or the project's own interpreter; `python` may work where `python3` does "
            "not."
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
        cause="Windows cannot change a file that a running process has open",
        remedy="Stop the process you started that holds it, or ask the user to close it.",
        tags=("windows", "lock"),
        any_program=True,
    ),
)
