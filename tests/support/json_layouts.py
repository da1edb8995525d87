"""JSON values, and the ways that people and programs lay them out."""

import json

from hypothesis import strategies as st

WORDS = st.text('ab{}[],:"\\ \n完😀\u2028', max_size=5)
COMMENTS = [' // 注, "}\n', "/* 注 ], */"]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)


@st.composite
def layouts(draw):
    """A function that writes any value in one layout."""
    indent = draw(st.sampled_from([None, 0, 2, 4, "\t"]))
    separators = draw(st.sampled_from([None, (",", ":")]))
    newline, escaped = draw(st.sampled_from(["\n", "\r\n"])), draw(st.booleans())
    ending = draw(st.sampled_from(["", "\n"]))

    def write(value):
        text = json.dumps(value, indent=indent, separators=separators, ensure_ascii=escaped)
        return (text + ending).replace("\n", newline)

    return write


@st.composite
def untidy(draw, value, json5=False):
    """The value with any space that JSON, or JSON5, allows between any two tokens."""
    gaps = ["", " ", "\n", "\r\n\t", "\n\n   ", *(COMMENTS if json5 else ())]

    def joined(members):
        return ",".join(members) + ("," if json5 and members and draw(st.booleans()) else "")

    def spaced(text):
        spaces = st.sampled_from(gaps)
        return draw(spaces) + text + draw(spaces)

    def write(value):
        if isinstance(value, dict):
            members = [f"{write(key)}:{write(item)}" for key, item in value.items()]
            return spaced("{" + spaced(joined(members)) + "}")
        if isinstance(value, list):
            return spaced("[" + spaced(joined(list(map(write, value)))) + "]")
        return spaced(json.dumps(value, ensure_ascii=False))

    return write(value)
