"""Known errors: the mistakes that have a plain cause, and the failures that teach nothing."""

from twiceshy.learning.catalogue import (
    broken_code,
    flake,
    missing_module,
    missing_path,
    missing_program,
    missing_script,
    missing_variable,
    red_test,
    sandbox,
    state,
    unknown_flag,
    unknown_subcommand,
    wrong_directory,
)
from twiceshy.learning.catalogue.base import ErrorClass, Noise

# Most specific first: when several classes match an output, the first wins.
CLASSES: list[ErrorClass] = [
    # When the host refuses a command or the shell cannot read it, any other error is a consequence.
    # These explain a line that a general class below would only call missing or unknown.
    *sandbox.CLASSES,
    # pnpm follows "Missing script" with "Command not found".
    *missing_script.CLASSES,
    *missing_program.CLASSES,
    *missing_variable.CLASSES,
    *wrong_directory.CLASSES,
    *unknown_flag.CLASSES,
    *unknown_subcommand.CLASSES,
    *missing_module.CLASSES,
    # Nearly any failure can mention a missing file.
    *missing_path.CLASSES,
]

# A red test may well print a timeout or a conflict, so it is looked for first.
NOISE: list[Noise] = [
    *red_test.NOISE,
    *broken_code.NOISE,
    *flake.NOISE,
    *state.NOISE,
]
