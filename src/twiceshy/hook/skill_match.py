"""Whether a prompt clearly asks for what one of a skill's phrases names."""

from twiceshy.hook.words import is_chinese

MAX_PROMPT = 300  # a request comes first; what follows is detail, or a paste
CLEAR = 3  # words of a phrase that needs no particular place in a prompt
_POLITE = (
    *("please ", "can you ", "could you ", "let s ", "lets ", "now ", "ok ", "okay ", "go ahead "),
    *("and ", "help me ", "time to ", "请 ", "帮 我 ", "帮 忙 ", "麻 烦 ", "现 在 ", "好 的 "),
)
# After one of these a phrase is a verb, as in "release it", and not a noun, as in "release notes".
_OBJECTS = frozenset(
    "a an again all and for it my now our please that the these this to version "
    "一 到 吧 这 新 下".split()
)
_REFUSALS = (" don t ", " dont ", " not ", " never ", " without ", " 不 要 ", " 别 ", " 不 用 ")


def fold(text: str) -> str:
    """Return the text as lower-case words, or Chinese characters, with one space between them."""
    spaced = (f" {c} " if is_chinese(c) else c if c.isalnum() else " " for c in text.lower())
    return " ".join("".join(spaced).split())


def weight(phrase: str) -> float:
    """Return the phrase's length in words, counting a Chinese character as half a word."""
    return sum(0.5 if is_chinese(word[0]) else 1 for word in phrase.split())


def request(prompt: str) -> str:
    said = fold(prompt[:MAX_PROMPT]) + " "
    while opening := next(filter(said.startswith, _POLITE), ""):
        said = said[len(opening) :]
    return f" {said}"


def strength(said: str, name: str, phrases: tuple[str, ...]) -> float:
    """Return the weight of the best phrase that the prompt clearly asks for, or zero.

    `said` comes from `request`, and the other arguments from `fold`.
    """
    best = 0.0
    named = (f"{name} skill", f"{name} 技 能")
    for phrase in (*named, *phrases):
        before, found, after = said.partition(f" {phrase} ")
        if not found or any(word in f"{before} " for word in _REFUSALS):
            continue
        following = after.partition(" ")[0].removeprefix("v")
        if phrase in named:  # and not to edit it, or to ask about it
            is_clear = before.removesuffix(" the").endswith((" use", " using", " run", " 用"))
        else:
            has_object = not following or following in _OBJECTS or following.isdecimal()
            is_clear = weight(phrase) >= CLEAR or (not before and has_object)
        if is_clear:
            best = max(best, weight(phrase))
    return best
