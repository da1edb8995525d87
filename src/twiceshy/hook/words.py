"""Text as the words that prompts, lessons and searches are matched by."""

_SPACES = str.maketrans(dict.fromkeys("!\"#$%&'()*+,:;<=>?@[\\]^`{|}~", " "))


def words(text: str) -> list[str]:
    """Lower-case words. Chinese has no spaces, so a run of it gives each pair of characters."""
    found: list[str] = []
    for chunk in text.lower().translate(_SPACES).split():
        if chunk.isascii():
            found.append(chunk)
            continue
        spaced = "".join(c if c.isalnum() or c.isascii() else " " for c in chunk)
        for run in _runs(spaced):
            if is_chinese(run[0]):
                found.extend(run[at : at + 2] for at in range(max(len(run) - 1, 1)))
            else:
                found.extend(run.split())
    return [stripped for word in found if (stripped := word.strip("./"))]


def is_chinese(character: str) -> bool:
    return "\u3400" <= character <= "\u9fff"


def _runs(text: str) -> list[str]:
    runs: list[str] = []
    for character in text:
        if runs and is_chinese(runs[-1][-1]) == is_chinese(character):
            runs[-1] += character
        else:
            runs.append(character)
    return runs
