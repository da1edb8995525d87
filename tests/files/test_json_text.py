import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.json_layouts import VALUES, WORDS, layouts, untidy
from twiceshy.files.json_text import JsonError, JsonText
from twiceshy.files.splices import spliced

NEW = {"x": [1, {"y": "z"}]}


def containers(value, route=()):
    if isinstance(value, dict | list):
        yield route, value
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from containers(item, (*route, step))


def append_somewhere(data, document, value):
    route, container = data.draw(st.sampled_from(list(containers(value))))
    if isinstance(container, dict):
        container["new"] = NEW
        document.append(route, NEW, key="new")
        return (*route, "new")
    container.append(NEW)
    document.append(route, NEW)
    return (*route, len(container) - 1)


@given(st.data(), st.dictionaries(WORDS, VALUES, min_size=1, max_size=3), layouts())
def test_an_addition_looks_as_if_its_author_wrote_it(data, value, write):
    original = write(value)
    document = JsonText(original)
    added = append_somewhere(data, document, value)
    assert document.text == write(value)
    document.remove(added)
    assert document.text == original


@given(st.data(), st.dictionaries(WORDS, VALUES, max_size=3))
def test_in_any_layout_only_the_chosen_member_changes(data, value):
    original = data.draw(untidy(value))
    document = JsonText(original)
    append_somewhere(data, document, value)
    assert json.loads(document.text) == value
    assert not document.splices[0].removed.strip()

    route, container = data.draw(st.sampled_from([c for c in containers(value) if c[1]]))
    steps = list(container) if isinstance(container, dict) else range(len(container))
    step = data.draw(st.sampled_from(steps))
    if data.draw(st.booleans()):
        del container[step]
        document.remove([*route, step])
    else:
        container[step] = 'new "完"'
        document.replace([*route, step], 'new "完"')
    assert json.loads(document.text) == value
    assert spliced(original, document.splices) == document.text


def test_numbers_and_escapes_keep_their_spelling():
    theirs = r'{"a": 1.10, "b": 1E400, "c": "\u5b8c\/ NaN \ud83d", "d": ' + "9" * 5000
    document = JsonText(theirs + "}")
    document.append([], 1, key="e")
    assert document.text == theirs + ', "e": 1}'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n  // mine\n  "a": 1}', "line 2: JSON has no comments"),
        ('{\r\n"a": 1,}', "line 2: not valid JSON"),
        ('{\n\n"a": NaN}', "line 3: JSON has no NaN"),
        ("{}\n{}", "line 2: not valid JSON"),
        pytest.param("[" * 1_000_000, "nested too deeply", id="deep"),
    ],
)
def test_what_is_not_json_is_named_by_its_line(text, message):
    with pytest.raises(JsonError, match=message):
        JsonText(text)
