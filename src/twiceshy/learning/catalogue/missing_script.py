"""A task runner was asked for a script or target that the project does not define."""

from twiceshy.core.language import Wording
from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="missing_script",
        about=About.PROJECT,
        phrases=(
            "missing script: '{name}'",
            "missing script: {name}",
            "none of the selected packages has a '{name}' script",
            "couldn't find a script named '{name}'",
            "error: script not found '{name}'",
            # Without the full stop, a missing prerequisite (`, needed by`) would match too.
            "no rule to make target '{name}'. stop",
            "没有规则可制作目标'{name}'。",
            "justfile does not contain recipe '{name}'",
            "mise error no task {name} found",
            "task: task '{name}' does not exist",
            "task '{name}' not found in",
            "could not find task '{name}' in project",
            "don't know how to build task '{name}'",
            "ninja: error: unknown target '{name}'",
            "unknown lifecycle phase '{name}'",
        ),
        cause=Wording(
            "`{program}` finds no script or target `{name}` in this directory",
            "`{program}` 在这个目录找不到脚本或目标 `{name}`",
        ),
        remedy=Wording(
            "Read the project's own list of scripts or targets, and check that this is the right "
            "package.",
            "查看项目自己的脚本或目标列表，并确认没有找错包。",
        ),
        tags=("script",),
    ),
)
