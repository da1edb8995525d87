"""An interpreter cannot import a library."""

from twiceshy.core.language import Wording
from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="missing_module",
        about=About.PROJECT,
        phrases=(
            "no module named '{name}'",
            ": no module named {name}",
            "error: cannot find module '{name}'",
            "]: cannot find module '{name}'",
            "cannot find package '{name}' imported from",
            "error: cannot find package '{name}' from",
            "cannot load such file -- {name}",
            "can't locate {name} in @inc",
            "there is no package called '{name}'",
            ": module '{name}' not found:",
        ),
        cause=Wording(
            "The module `{name}` cannot be found by the interpreter that was used",
            "所用的解释器找不到模块 `{name}`",
        ),
        remedy=Wording(
            "Run it through the project's own environment, from the folder that holds its "
            "dependencies.",
            "在依赖所在的目录下，通过项目自己的环境运行。",
        ),
        tags=("dependencies",),
        any_program=True,
    ),
)
