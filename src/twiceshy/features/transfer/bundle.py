"""The format of an export. A file may come from anywhere, so each type limits what is allowed."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from twiceshy.core.lessons import Finding, Lesson
from twiceshy.store.trials import Sign

FORMAT = 1  # a field with a default may be added without raising it
DATA_FILE, READABLE_FILE = "twiceshy.json", "lessons.md"
LATEST = 1e11  # later times cannot be shown as dates

Time = Annotated[float, Meta(ge=0, le=LATEST)]
Name = Annotated[str, Meta(pattern=r"\A[^\x00-\x1f]*\Z", max_length=4096)]
LessonId = Annotated[str, Meta(pattern=r"\A[a-z0-9]{6}\Z")]
ProjectId = Annotated[str, Meta(pattern=r"\A[0-9a-f]{12}\Z")]
# These become keys of the hook's index, next to those of the briefs.
Alias = Annotated[str, Meta(pattern=r"\A(git|remote|folder):[0-9a-f]{1,32}\Z")]
Hex = Annotated[str, Meta(pattern=r"\A[0-9a-f]{32}\Z")]
Commit = Annotated[str, Meta(pattern=r"\A[0-9a-f]{40,64}\Z")]
Digest = Annotated[str, Meta(pattern=r"\A[0-9a-f]{16}\Z")]
_ON_A_LESSON = "accept reject widen replace promote guard unguard edit resolve forget".split()


class Version(Struct):
    format: int


class Checkout(Struct, kw_only=True):
    """The facts that identify the same repository on another machine."""

    id: ProjectId
    name: Name
    remote: Alias | None = None
    first_commits: Annotated[list[Commit], Meta(max_length=20)] = []
    own_commit: Commit | None = None


class Project(Struct, kw_only=True):
    id: ProjectId
    name: Name
    root: Name = ""
    aliases: list[Alias] = []
    checkouts: list[Checkout] = []


class Delivery(Struct):
    at: Time
    host: Name
    session: Name
    moment: Name
    call_id: Name
    tokens: Annotated[int, Meta(ge=0, le=1_000_000)]


class Trial(Struct):
    session: Name
    sign: Sign
    call_id: Name
    at: Time


class Proposal(Struct):
    at: Time
    action: Name
    detail: dict[str, str]
    declined: bool = False

    @property
    def travels(self) -> bool:
        """Return whether this proposal may be exported or imported.

        A declined one always may. An open one must be about a lesson, and ask for no setting, path,
        skill or job.
        """
        names_a_path = "to" in self.detail or "folder" in self.detail
        return self.declined or (self.action in _ON_A_LESSON and not names_a_path)


class Entry(Struct, kw_only=True, omit_defaults=True):
    lesson: Lesson
    evidence: Annotated[list[Finding], Meta(min_length=1)]
    aliases: list[LessonId] = []
    links: list[LessonId] = []
    deliveries: list[Delivery] = []
    trials: list[Trial] = []
    proposals: list[Proposal] = []
    pull_request: Literal["", "merged", "rejected"] = ""  # how the loop's pull request ended


class Export(Struct, kw_only=True):
    format: int
    exported_at: str = ""
    projects: list[Project] = []
    lessons: list[Entry]
    proposals: list[Proposal] = []  # about no lesson
    refused_skills: list[Digest] = []
    forgotten: list[tuple[Hex, Hex]] = []
