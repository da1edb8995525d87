"""A moment at which a host asks what we know, and our answer, in no host's terms."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

START, PROMPT, FAILURE, GUARD = "start", "prompt", "failure", "guard"
SKILL = "skill"  # one has been loaded
TOOL = "tool:"  # before a tool's name, so that it is not taken for a program's


class Moment:
    tokens_left = 1 << 30  # of the day's budget; no payload says
    # Tells whether a person reads the replies. It may read a file, so only the brief calls it.
    is_attended: "Callable[[], bool] | None" = None

    def __init__(self, kind: str, host: str, session: str, cwd: str) -> None:
        self.kind = kind
        self.host = host
        self.session = session
        self.cwd = cwd
        self.start = cwd  # where the session started, if the host says
        self.workspace = ""  # whose instruction files the host loads, if it has such a folder
        self.agent = ""  # a subagent's id; it shares no context with its parent
        self.call_id = ""
        self.command = ""
        self.tool = ""  # the one that failed, unless it was the shell
        self.paths: list[str] = []  # that an editing tool is about to change
        self.skills: list[str] = []  # that the call has loaded
        self.text = ""  # the prompt, or the command's output
        self.surely_failed = False  # otherwise only the output can tell


class Answer:
    def __init__(self, text: str, lessons: tuple[str, ...], tokens: int) -> None:
        self.text = text
        self.lessons = lessons
        self.tokens = tokens
