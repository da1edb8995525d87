"""The types of entry in the catalogue of known errors."""

from enum import StrEnum

from msgspec import Struct

from twiceshy.core.language import Wording

NAME = "{name}"
PROGRAM = "{program}"


class About(StrEnum):
    """Where a mistake comes from, which decides where its lesson holds."""

    MACHINE = "machine"  # what is installed here, and how
    SHELL = "shell"  # quoting, globbing, reserved words
    SANDBOX = "sandbox"  # what the host lets a command do
    TOOL = "tool"  # how a program is used, in any project
    PROJECT = "project"  # this repository's layout, scripts and set-up


class ErrorClass(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A kind of mistake that can be told from one line of output, or from an exit code.

    `phrases` are signatures (see `hook.signature`): folded text with `*` for what varies. `{name}`
    marks the one word that tells two mistakes of this class apart, such as the missing program.
    Without it, the class is one mistake per program, or just one when `any_program` is set.

    `cause` and `remedy` may use `{name}` (if every phrase has it) and `{program}`. Agents read
    them, so they must be true whenever the class matches. Either is left out where it is not.
    """

    name: str
    about: About
    phrases: tuple[str, ...] = ()
    # A clause that stands alone, without a full stop: "`{name}` is not on PATH here".
    cause: Wording = Wording()
    # The fix, as one sentence. Agents get it after one sighting, so a class has one only if
    # the error leaves one cause, the remedy is always right and harmless, and it tells something
    # about this machine, shell, host, project or tool version that is not common knowledge.
    remedy: Wording = Wording()
    tags: tuple[str, ...] = ()
    # Only these programs print it. Needed where a phrase is too common to be trusted alone.
    programs: tuple[str, ...] = ()
    any_program: bool = False
    # RE2 patterns for words at `{name}` that cannot be what the class is about.
    never_named: tuple[str, ...] = ()
    # Folded text that must be somewhere in the output too. Not for phrases with `{name}`.
    context: str = ""
    # RE2 patterns for what the cause blames. The command, if known, must hold one of them.
    command_has: tuple[str, ...] = ()
    # With `command_has`, these identify the mistake when nothing is printed.
    exit_codes: tuple[int, ...] = ()
    # Programs also print it as a warning and carry on, and then it is not why they failed.
    in_warnings: bool = False
    # From these programs the error is just the answer "there is none".
    harmless_for: tuple[str, ...] = ()
    # The command fails this way every time, until the machine or the project changes.
    lasting: bool = False

    def signatures(self, name: str) -> tuple[str, ...]:
        """Return the phrases with this folded name filled in; with no name, those needing none."""
        return tuple(one.replace(NAME, name) for one in self.phrases if (NAME in one) == bool(name))


class Noise(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A kind of failure that no lesson could have prevented."""

    name: str
    phrases: tuple[str, ...]
    reason: Wording  # completes "It taught nothing, because ..."
