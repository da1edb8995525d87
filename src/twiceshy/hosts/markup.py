"""Removing the tagged blocks that hosts and their front ends mix into text."""

import re

# HTML has no hyphen or underscore in its own tag names, so a pasted snippet is left alone.
_OPENING = re.compile(r"\s*<([a-z]+[-_][a-z_-]+)(?: [^<>]{0,500})?>")


def without_blocks(text: str, tag: str) -> str:
    """Removes each block that starts a line; one inside a line is a quotation."""
    opening, closing = f"\n<{tag}>", f"</{tag}>"
    if closing not in text:
        return text
    text, kept, position = "\n" + text, [], 0
    while (start := text.find(opening, position)) >= 0 and (end := text.find(closing, start)) >= 0:
        kept.append(text[position:start])
        position = end + len(closing)
    return ("".join(kept) + text[position:]).removeprefix("\n")


def without_leading_blocks(text: str) -> str:
    """What is left of a prompt after the context that a program put in front of it."""
    position = 0
    while opening := _OPENING.match(text, position):
        closing = f"</{opening[1]}>"
        end = text.find(closing, opening.end())
        if end < 0:
            break
        position = end + len(closing)
    return text[position:].strip()
