"""The wrong Python, or a Python that may not be changed."""

from twiceshy.core.language import Wording
from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="externally_managed_python",
        about=About.MACHINE,
        phrases=(
            "error: externally-managed-environment",
            "the interpreter at * is externally managed",
        ),
        cause=Wording(
            "This Python is managed by the system, and refuses package installs",
            "这个 Python 由系统管理，不允许安装包",
        ),
        remedy=Wording(
            "Use the project's virtual environment, or make one with `python3 -m venv`.",
            "用项目的虚拟环境，或用 `python3 -m venv` 建一个。",
        ),
        tags=("python", "environment"),
        any_program=True,
        certain=True,
    ),
    ErrorClass(
        name="no_pip",
        about=About.MACHINE,
        phrases=(
            ": no module named pip",
            "venv/bin/pip: no such file or directory",
            "no such file or directory: *venv/bin/pip",
        ),
        cause=Wording(
            "This Python environment has no `pip`, as is usual when uv made it",
            "这个 Python 环境没有 `pip`，uv 建的环境通常如此",
        ),
        remedy=Wording(
            "Use `uv pip` or `uv add` in a uv project; otherwise run `python -m ensurepip`.",
            "uv 项目里用 `uv pip` 或 `uv add`，否则运行 `python -m ensurepip`。",
        ),
        tags=("python", "uv"),
        any_program=True,
    ),
    ErrorClass(
        name="no_virtual_environment",
        about=About.PROJECT,
        phrases=("error: no virtual environment found",),
        cause=Wording(
            "`uv pip` found no virtual environment here", "`uv pip` 在这里没找到虚拟环境"
        ),
        remedy=Wording(
            "Run it from the project's folder, or make one with `uv venv`.",
            "在项目目录下运行，或用 `uv venv` 建一个。",
        ),
        tags=("python", "uv"),
    ),
    ErrorClass(
        name="python_version",
        about=About.PROJECT,
        phrases=(
            "requires a different python:",
            "incompatible with the project's python requirement",
            "currently activated python version * is not supported by the project",
            "unsupported operand type(s) for |: 'type' and 'nonetype'",
            "unsupported operand type(s) for |: 'type' and 'type'",
            "no module named 'tomllib'",
            "cannot import name 'utc' from 'datetime'",
            "cannot import name 'strenum' from 'enum'",
            "cannot import name 'self' from 'typing'",
        ),
        cause=Wording(
            "The Python that was used is not a version that this code supports",
            "这段代码不支持所用的 Python 版本",
        ),
        remedy=Wording(
            "Use the project's own interpreter or a matching `python3.N`.",
            "用项目自己的解释器，或版本相符的 `python3.N`。",
        ),
        tags=("python", "version"),
        any_program=True,
    ),
    ErrorClass(
        name="python_relative_import",
        about=About.PROJECT,
        phrases=("attempted relative import with no known parent package",),
        cause=Wording(
            "A file with relative imports was run outside its package",
            "含相对导入的文件被放在包之外运行",
        ),
        remedy=Wording(
            "Run it as `python -m package.module`, from the folder above the package.",
            "在包的上一级目录用 `python -m package.module` 运行。",
        ),
        tags=("python", "import"),
        any_program=True,
    ),
    ErrorClass(
        name="django_settings",
        about=About.PROJECT,
        phrases=("improperlyconfigured: requested * but settings are not configured",),
        cause=Wording("Django was used without its settings", "使用 Django 时没有加载它的配置"),
        remedy=Wording(
            "Go through `manage.py`, or set `DJANGO_SETTINGS_MODULE`.",
            "通过 `manage.py` 运行，或设置 `DJANGO_SETTINGS_MODULE`。",
        ),
        tags=("python", "django", "environment"),
        any_program=True,
    ),
    ErrorClass(
        name="stale_interpreter",
        about=About.PROJECT,
        phrases=(
            "python: bad interpreter",
            "python3: bad interpreter",
            "bin/python3.*: bad interpreter",
            "venv/bin/*' couldn't exec process",
        ),
        cause=Wording(
            "An installed script points to a Python that is gone, as after a move or an upgrade",
            "已安装的脚本指向的 Python 不存在了，常见于移动或升级之后",
        ),
        remedy=Wording(
            "Run it with the project's own Python, or make the virtual environment again.",
            "用项目自己的 Python 运行，或重建虚拟环境。",
        ),
        tags=("python", "venv"),
        any_program=True,
    ),
)
