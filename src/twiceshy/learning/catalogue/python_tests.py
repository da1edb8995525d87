"""pytest run without what the project's tests need."""

from twiceshy.core.language import Wording
from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="pytest_plugin",
        about=About.PROJECT,
        phrases=(
            "error: unrecognized arguments: --cov",
            "pytest: error: unrecognized arguments: --timeout",
            "__main__.py: error: unrecognized arguments: --timeout",
            "pytest: error: unrecognized arguments: -n",
            "__main__.py: error: unrecognized arguments: -n",
            "async def functions are not natively supported",
        ),
        cause=Wording(
            "pytest was asked for a feature of a plugin that this environment lacks",
            "用到的 pytest 功能来自此环境没有的插件",
        ),
        remedy=Wording(
            "Run it through the project's environment with its test dependencies, or leave the "
            "option out.",
            "在装有测试依赖的项目环境里运行，或去掉该选项。",
        ),
        tags=("python", "pytest"),
        any_program=True,
    ),
    ErrorClass(
        name="pytest_node_id",
        about=About.PROJECT,
        phrases=("error: not found: *.py::",),
        cause=Wording(
            "pytest has no test with the id that was given", "pytest 找不到所给 id 对应的测试"
        ),
        remedy=Wording(
            "List the ids with `--collect-only -q`, or select with `-k`.",
            "用 `--collect-only -q` 列出 id，或用 `-k` 筛选。",
        ),
        tags=("python", "pytest"),
        any_program=True,
    ),
    ErrorClass(
        name="pytest_same_name",
        about=About.PROJECT,
        phrases=(
            "import file mismatch:",
            "importpathmismatcherror:",
        ),
        cause=Wording(
            "pytest cannot collect two test files with one name in the same run",
            "pytest 不能一次收集两个同名的测试文件",
        ),
        remedy=Wording(
            "Run the folders separately, or use `--import-mode=importlib`.",
            "按目录分开运行，或用 `--import-mode=importlib`。",
        ),
        tags=("python", "pytest"),
        any_program=True,
    ),
)
