"""The wrong Python, or a Python that may not be changed."""

from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="externally_managed_python",
        about=About.MACHINE,
        phrases=(
            "error: externally-managed-environment",
            "the interpreter at * is externally managed",
        ),
        cause="This Python is managed by the system, and refuses package installs",
        remedy="Use the project's virtual environment, or make one with `python3 -m venv`.",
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
        cause="This Python environment has no `pip`, as is usual when uv made it",
        remedy="Use `uv pip` or `uv add` in a uv project; otherwise run `python -m ensurepip`.",
        tags=("python", "uv"),
        any_program=True,
    ),
    ErrorClass(
        name="no_virtual_environment",
        about=About.PROJECT,
        phrases=("error: no virtual environment found",),
        cause="`uv pip` found no virtual environment here",
        remedy="Run it from the project's folder, or make one with `uv venv`.",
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
        cause="The Python that was used is not a version that this code supports",
        remedy="Use the project's own interpreter or a matching `python3.N`.",
        tags=("python", "version"),
        any_program=True,
    ),
    ErrorClass(
        name="python_relative_import",
        about=About.PROJECT,
        phrases=("attempted relative import with no known parent package",),
        cause="A file with relative imports was run outside its package",
        remedy="Run it as `python -m package.module`, from the folder above the package.",
        tags=("python", "import"),
        any_program=True,
    ),
    ErrorClass(
        name="django_settings",
        about=About.PROJECT,
        phrases=("improperlyconfigured: requested * but settings are not configured",),
        cause="Django was used without its settings",
        remedy="Go through `manage.py`, or set `DJANGO_SETTINGS_MODULE`.",
        tags=("python", "django", "environment"),
        any_program=True,
    ),
)
