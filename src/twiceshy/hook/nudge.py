"""Asking the agent, in one line, to record a rule or a reflection that only it can word."""

RULE, REFLECTION = "rule", "reflection"
MAX_PROMPT = 600  # a longer one is a task or a paste
_SIGNS = (
    *("why are you ", "why do you ", "why would you ", "how many times", "i told you", "i prefer"),
    *("you keep ", "stop using", "stop adding", "stop doing", "next time", "we don't ", "we dont "),
    *("that again", "i don't like", "i dont like", "remember that", "remember this"),
    *("记住", "記住", "下次", "别再", "別再", "不要再", "为什么又", "為什麼又", "怎么又", "怎麼又"),
    *("说了多少", "說了多少", "说过", "說過", "我习惯", "我習慣", "我不喜欢", "我不喜歡"),
)


def may_be_rule(prompt: str) -> bool:
    """Wordings that the learning pass cannot settle by itself."""
    if len(prompt) > MAX_PROMPT:
        return False
    folded = prompt.lower().replace("’", "'")
    return any(sign in folded for sign in _SIGNS)
