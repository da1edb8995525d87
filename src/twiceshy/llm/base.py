"""What twiceshy needs of a model: text in, text out, and no tools."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from twiceshy.core.language import tr

MAX_BYTES = 1 << 20  # of one response
ANSWER_TOKENS = 4_000  # the most for one answer, with room for a model that thinks first


class Request(NamedTuple):
    instructions: str
    data: str  # redacted
    answer_tokens: int
    seconds: float  # for the whole call
    schema: Mapping[str, object] | None = None  # the answer's JSON Schema, where one can be given


class Answer(NamedTuple):
    text: str
    tokens: int = 0  # read and written; 0 if the route does not say
    is_cut: bool = False  # it ran out of room, so it is incomplete even if it parses


class ModelError(Exception):
    """No usable answer came. The message names the cause and the next step, and never a key."""


class CutOffError(ModelError):
    """The model ran out of room before it finished its answer."""


class Model(Protocol):
    is_known_capable: bool  # false where it may be a small local model, with a small context

    @property
    def destination(self) -> str:
        """Where the text goes, for the user to read."""

    def ask(self, request: Request) -> Answer:
        """Have the model answer once. Raises ModelError."""


def too_slow(seconds: float) -> ModelError:
    return ModelError(
        tr(
            f"The model gave no answer within {seconds:.0f} s. "
            "Raise llm.timeout or llm.daily_seconds, or choose a faster model.",
            f"模型在 {seconds:.0f} 秒内没有回答。"
            "请调高 llm.timeout 或 llm.daily_seconds，或换一个更快的模型。",
        )
    )


def cut_off() -> CutOffError:
    return CutOffError(
        tr(
            "The model's answer was cut off, so it was not used. "
            "If that keeps happening, choose a stronger model, or one that does not think first.",
            "模型的回答被截断了，所以没有采用。如果总是这样，请换一个更强的、或不先思考的模型。",
        )
    )


def too_long() -> ModelError:
    return ModelError(
        tr(
            f"The model's answer is over {MAX_BYTES >> 20} MB. Check llm.model.",
            f"模型的回答超过了 {MAX_BYTES >> 20} MB。请检查 llm.model。",
        )
    )
