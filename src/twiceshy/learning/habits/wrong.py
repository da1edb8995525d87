"""The very thing that a lesson warns of, so that its working one day proves the lesson stale.

In doubt there is no such thing, and the lesson is left to cool.
"""

from msgspec import Struct
from msgspec.structs import replace

from twiceshy.core.lessons import Finding, Fix, Kind
from twiceshy.detect import programs
from twiceshy.detect.catalogue import match as catalogue
from twiceshy.detect.shell import Step
from twiceshy.learning.changes import option_name
from twiceshy.learning.habits import right

# These errors come every time until the machine or the project changes. Any other in the catalogue
# depends on a state that comes and goes, on the sandbox, or on text that is not kept.
LASTING = frozenset(
    "bundle_exec cargo_no_library cargo_package cargo_target cargo_which_binary compose_service "
    "django_settings dotnet_which_project gh_json_field missing_argument missing_script "
    "missing_variable rg_file_type store_python_stub unknown_flag unknown_subcommand "
    "workspace_filter wrong_directory wrong_package_manager".split()
)
# So do these, each about the program that its name ends in, unless it was a script that ran that.
OF_A_PROGRAM = frozenset(
    "bsd_cat bsd_date bsd_find bsd_grep bsd_head bsd_sed bsd_stat bsd_xargs gnu_sed gnu_stat "
    "no_pip no_timeout".split()
)
# What these say, short of refusing a word, is about a repository or a service at that moment.
_STATEFUL = frozenset(
    "aws az curl docker gcloud gh git glab helm kubectl mysql podman psql ssh "
    "terraform wget".split()
)
_FORCING = frozenset(["-f", "--force"])


class Wrong(Struct, frozen=True, omit_defaults=True):
    host: str
    project: str
    dialect: str
    start: tuple[str, ...]  # how the step begins, from its first wrapper on
    is_whole: bool = False  # and nothing follows
    option: str = ""  # the refused one, anywhere after that
    variables: dict[str, str] = {}
    folder: str = ""  # empty for any

    def is_done_by(self, step: Step) -> bool:
        line, length = (*step.wrapper, *step.words), len(self.start)
        rest = line[length : line.index("--")] if "--" in line else line[length:]
        return (
            (line if self.is_whole else line[:length]) == self.start
            and step.variables == self.variables
            and self.folder in ("", step.folder)
            and (not self.option or (self.option in rest and not programs.is_probe(step)))
        )


def of(finding: Finding, step: Step, fix: Fix | None) -> Wrong | None:
    if finding.kind is not Kind.COMMAND_FAILURE or finding.only_this_host:
        return None
    if fix and (right.comes_first(fix) or fix.template == right.LEAVE_SANDBOX):
        return None
    kind, line = kind_of(finding.mistake), (*step.wrapper, *step.words)
    name = finding.trigger.needle if finding.trigger else ""
    where = finding.host, finding.project, finding.dialect
    if kind == "missing_program" and line[0].lower() == name:
        return Wrong(*where, start=line[:1])
    if not _is_lasting(finding, step, fix):
        return None
    exact = Wrong(*where, line, is_whole=True, variables=step.variables, folder=finding.folder)
    refused = (
        w for w in step.words if option_name(w) and w.lstrip("-").lower() == name.lstrip("-")
    )
    option = next(refused, "") if kind == "unknown_flag" else ""
    # A fix that keeps the option only gave it another place, or other company.
    if option and not (fix and option in fix.command.split()):
        verbs = programs.subcommands(step)
        length = len(step.wrapper) + 1 + (step.words.index(verbs[-1]) if verbs else 0)
        if option not in line[:length]:
            return replace(exact, start=line[:length], is_whole=False, option=option)
    return None if right.is_partly_unseen(finding.command) else exact


def kind_of(mistake: str) -> str:
    """Its class in the catalogue; empty for an error that is known only by its own words."""
    first = mistake.partition(" ")[0]
    return "" if first.endswith(":") else first


def _is_lasting(finding: Finding, step: Step, fix: Fix | None) -> bool:
    kind = kind_of(finding.mistake)
    if kind in OF_A_PROGRAM:
        return kind.partition("_")[2] in step.programs
    if kind:
        return kind in LASTING
    return (
        fix is not None
        and _FORCING.isdisjoint(fix.template.split())
        and step.program not in _STATEFUL
        and catalogue.classify(finding.symptom, step.programs) is None
        and "no such file" not in finding.mistake
    )
