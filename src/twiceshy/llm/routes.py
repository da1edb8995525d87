"""From the user's settings to a model."""

from collections.abc import Callable

from twiceshy.core.config import Config
from twiceshy.core.errors import TwiceshyError
from twiceshy.core.language import tr
from twiceshy.llm.base import Model
from twiceshy.llm.claude_code import ClaudeCode
from twiceshy.llm.endpoint import Endpoint

_ROUTES: dict[str, Callable[[Config], Model]] = {"claude-code": ClaudeCode, "openai": Endpoint}
_CLAUDE_CODE = "  twiceshy config set llm.route claude-code"
_OLLAMA = (
    "  twiceshy config set llm.route openai\n"
    "  twiceshy config set llm.endpoint http://localhost:11434/v1\n"
    "  twiceshy config set llm.model MODEL"
)


def chosen(config: Config, option: str = "--deep") -> Model:
    """Raises TwiceshyError if the settings cannot work. Nothing is sent to find that out."""
    if config.llm_route not in _ROUTES:
        raise TwiceshyError(
            tr(
                f"{option} needs a model, and none is set up. "
                f"To use Claude Code:\n{_CLAUDE_CODE}\n"
                f"To use Ollama, or another OpenAI-compatible endpoint:\n{_OLLAMA}",
                f"{option} 需要模型，而你还没有配置。使用 Claude Code：\n{_CLAUDE_CODE}\n"
                f"使用 Ollama 或其他兼容 OpenAI 的接口：\n{_OLLAMA}",
            )
        )
    return _ROUTES[config.llm_route](config)
