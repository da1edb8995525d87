"""pytest run without what the project's tests need."""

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
        cause="pytest was asked for a feature of a plugin that this environment lacks",
        remedy=(
            "Run it through the project's environment with its test dependencies, or leave the "
            "option out."
        ),
        tags=("python", "pytest"),
        any_program=True,
    ),
    ErrorClass(
        name="pytest_node_id",
        about=About.PROJECT,
        phrases=("error: not found: *.py::",),
        cause="pytest has no test with the id that was given",
        remedy="List the ids with `--collect-only -q`, or select with `-k`.",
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
        cause="pytest cannot collect two test files with one name in the same run",
        remedy="Run the folders separately, or use `--import-mode=importlib`.",
        tags=("python", "pytest"),
        any_program=True,
    ),
)
