"""The block editor, on any Markdown."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twiceshy.features.promotion import blocks

BEGIN, END = "<!-- twiceshy:begin -->", "<!-- twiceshy:end -->"
A, B = "- [aaaaaa] Use pnpm.", "- [bbbbbb] 先跑测试。"
PIECES = [
    *("", " ", "# Title", "Some prose.", "- an item", "  - nested", "1. first", "> quoted", "---"),
    *("<!-- a comment -->", "<details>", "| a | b |", "中文\u2028段落\x0c", "- [aaaaaa] outside"),
    *(f"```\n{BEGIN}\n{A}\n{END}\n```", f"~~~md\n{END}\n~~~", f"Write `{BEGIN}` there."),
    f"\n# Code\n\n    {BEGIN}\n",
]
ENDINGS = st.sampled_from(["\n", "\r\n", "\r"])
LINES = st.lists(st.from_regex(r"[a-z2-7]{6}", fullmatch=True), min_size=1, max_size=5, unique=True)


@st.composite
def documents(draw):
    pieces = draw(st.lists(st.sampled_from(PIECES), max_size=10))
    # After a blank line, so that no HTML above keeps a fence from being one.
    text = "\n".join(
        f"\n{piece}" if piece.startswith(("```", "~~~")) else piece for piece in pieces
    )
    ending = draw(ENDINGS)
    return (text + draw(st.sampled_from(["", "\n"]))).replace("\n", ending), ending


def add(text, *lines):
    for line in lines:
        text = blocks.with_line(text, line, "F")
    return text


def remove(text, id):
    return blocks.rewritten(text, {e: "" for e in blocks.entries(text, "F") if e.id == id}, "F")


@given(documents(), LINES, st.randoms())
def test_adding_lines_and_removing_them_in_any_order_gives_the_same_text(document, ids, random):
    before, ending = document
    lines = [f"- [{id}] Rule {id}." for id in ids]
    text = add(before, *lines)
    assert text.startswith(before)
    assert [entry.text for entry in blocks.entries(text, "F")] == lines
    assert add(text, *lines) == text
    if ending in before:
        assert not {"\r", "\n"} & set(text.replace(ending, ""))
    for id in random.sample(ids, len(ids)):
        text = remove(text, id)
    assert text == before


@given(documents(), documents(), st.sampled_from(["My note.", "- mine", f"```\n{A}\n```"]))
def test_what_the_user_wrote_in_and_around_the_block_stays(above, below, note):
    start, rest = f"{above[0]}\n\n{BEGIN}\n", f"{note}\n{END}\n\n{below[0]}"
    text = add(f"{start}{A}\n{rest}", B)
    assert text == f"{start}{A}\n{B}\n{rest}"
    assert remove(remove(text, "aaaaaa"), "bbbbbb") == start + rest


@given(st.lists(st.sampled_from([*PIECES, BEGIN, END, A, "```", "<!--", "<pre>", "\r"])))
def test_any_text_gets_the_line_where_it_is_found_again_or_a_clear_error(pieces):
    text = "\n".join(pieces)
    try:
        after = add(text, B)
    except blocks.BrokenError:
        return
    assert [entry.text for entry in blocks.entries(after, "F")].count(B) == 1
    remaining = iter(after.splitlines())
    assert all(line in remaining for line in text.splitlines())


@pytest.mark.parametrize(
    "markers",
    [
        [BEGIN],
        [END],
        [END, BEGIN],
        [BEGIN, END, BEGIN, END],
        [BEGIN, BEGIN, END],
        [BEGIN, f"{END} x"],
    ],
)
def test_broken_markers_are_named_by_line(markers):
    with pytest.raises(blocks.BrokenError, match=r"F, line 2\b.*broken or doubled"):
        add("\n".join(["# Title", *markers]), A)


def test_an_unclosed_fence_is_refused():
    with pytest.raises(blocks.BrokenError, match="never closed"):
        add("```sh\nmake\n", A)


def test_a_line_that_a_formatter_wrapped_goes_whole_but_a_note_under_it_stays():
    text = f"{BEGIN}\n* \\[aaaaaa\\] Use\n  pnpm.\n  - my note\n- see [aaaaaa]\n{END}\n"
    assert remove(text, "aaaaaa") == f"{BEGIN}\n  - my note\n- see [aaaaaa]\n{END}\n"


def test_a_block_states_its_maximum_and_keeps_to_it():
    text = add("", *(f"- [{number:06}] Rule." for number in range(blocks.MOST_LINES)))
    assert f"at most {blocks.MOST_LINES} lessons" in text
    with pytest.raises(blocks.FullError):
        add(text, A)
