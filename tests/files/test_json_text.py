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


@given(st.data(), st.dictionaries(WORDS, VALUES, max_size=3))
def test_an_edit_of_json5_keeps_every_comment(data, value):
    original = data.draw(untidy(value, json5=True))
    document = JsonText(original, lenient=True)
    assert document.value == value
    append_somewhere(data, document, value)
    assert document.value == value
    assert document.text.count("注") == original.count("注")

    route, container = data.draw(st.sampled_from([c for c in containers(value) if c[1]]))
    steps = list(container) if isinstance(container, dict) else range(len(container))
    step = data.draw(st.sampled_from(steps))
    is_plain = isinstance(container, list) and not isinstance(container[step], dict | list)
    del container[step]
    document.remove([*route, step])
    assert document.value == value
    assert not is_plain or document.text.count("注") == original.count("注")
    assert spliced(original, document.splices) == document.text


@pytest.mark.parametrize("comma", ["", ","])
def test_a_comment_stays_on_the_line_that_it_is_about(comma):
    original = (
        f"// mine\n{{\n  port: 0x1F, n: .5,\n  $dir: 'it\\'s \\x41'{comma} // why\n}} // end\n"
    )
    document = JsonText(original, lenient=True)
    assert document.value == {"port": 31, "n": 0.5, "$dir": "it's A"}
    document.set(["a"], {"b": True})
    assert f"""41', // why\n  "a": {{\n    "b": true\n  }}{comma}\n}}""" in document.text
    document.prune(["a", "b"])
    assert document.text == original


@pytest.mark.parametrize(
    "text",
    ["{a 1}", "{a: 1,,}", "[1 2]", "{/* a: 1}", "{a: 'b}", pytest.param("[" * 10**5, id="deep")],
)
def test_broken_json5_is_refused(text):
    with pytest.raises(JsonError, match="line 1"):
        JsonText(text, lenient=True)
