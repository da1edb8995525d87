from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.json_layouts import VALUES
from twiceshy.hook.index import STAMP, Index, encode

KEYS = st.text("ab:*完", max_size=12)


@pytest.fixture
def opened(tmp_path):
    def opened(data):
        (tmp_path / "index").write_bytes(data)
        return closing(Index(str(tmp_path / "index")))

    return opened


@given(st.dictionaries(KEYS, VALUES), KEYS)
def test_an_index_answers_as_the_dictionary_it_was_made_from(opened, entries, other):
    with opened(encode(entries)) as index:
        for key in [*entries, other]:
            assert index.get(key) == entries.get(key)


def test_thousands_of_similar_keys_are_kept_apart(opened):
    entries = {f"error:{a}:tool{b}": (a, b) for a in range(70) for b in range(70)}
    with opened(encode(entries)) as index:
        assert {key: index.get(key) for key in entries} == entries


@pytest.mark.parametrize(
    "data",
    [b"", STAMP, b"not an index" * 9, encode({"a": 1}).replace(b"marshal 4", b"marshal 5")],
    ids=["empty", "cut short", "other bytes", "another format"],
)
def test_a_file_that_is_not_an_index_of_this_format_is_refused(opened, data):
    with pytest.raises(OSError, match="not an index"):
        opened(data)
