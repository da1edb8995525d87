"""What twiceshy needs of a model: text in, text out, and no tools."""

from typing import NamedTuple, Protocol

from twiceshy.core.language import tr

MAX_BYTES = 1 << 20  # of one response


class Request(NamedTuple):
    instructions: str
    data: str  # redacted
    answer_tokens: int
    seconds: float  # for the whole call


class Answer(NamedTuple):
    text: str
    tokens: int = 0  # read and written; 0 if the route does not say


class ModelError(Exception):
    """No usable answer came. The message names the cause and the next step, and never a key."""


class Model(Protocol):
    @property
    def destination(self) -> str:
        """Where the text goes, for the user to read."""

    def ask(self, request: Request) -> Answer:
        """One call, never repeated. Raises ModelError."""


def too_slow(seconds: float) -> ModelError:
    return ModelError(
        tr(
            f"The model gave no answer within {seconds:.0f} s. "
            "Raise llm.timeout or llm.daily_seconds, or choose a faster model.",
            f"模型在 {seconds:.0f} 秒内没有回答。"
            "请调高 llm.timeout 或 llm.daily_seconds，或换一个更快的模型。",
        )
    )


def too_long() -> ModelError:
    return ModelError(
        tr(
            f"The model's answer is over {MAX_BYTES >> 20} MB. Check llm.model.",
            f"模型的回答超过了 {MAX_BYTES >> 20} MB。请检查 llm.model。",
        )
    )
