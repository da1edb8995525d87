"""Reading a submission."""

import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.pipeline import STEPS, cases, checklist
from twiceshy.core.errors import UsageError
from twiceshy.features.pipeline import forms
from twiceshy.features.pipeline.forms import Stage

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=6,
)


@given(st.sampled_from(list(zip((1, 2, 2, 2, 3, 4, 5), STEPS, strict=True))), VALUES, st.data())
def test_any_value_in_any_field_is_read_or_explained(step, value, data):
    stage, form = Stage(step[0]), step[1][1]
    text = json.dumps(form | {data.draw(st.sampled_from(sorted(form))): value})
    with contextlib.suppress(UsageError):
        assert isinstance(forms.parse(stage, text, str), forms.FORMS[stage])


def test_json_as_models_write_it_reads_like_clean_json():
    clean = forms.parse(Stage.TEST, json.dumps(cases()), str)
    loose = json.dumps(cases(kind="Normal", exit="0", core=None, text=" Two "), indent=1)
    assert forms.parse(Stage.TEST, f"```json\n{loose}\n```\n".replace("\n", "\r\n"), str) == clean


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("", "stage 1 takes"),
        ("[" * 100_000, "stage 1 takes"),
        (" x" * 200_000, "at most 256 KB"),
        (json.dumps(checklist(score=101)), r"\$\.score"),
        (json.dumps(checklist(score="nan")), r"\$\.score"),
    ],
    ids=range(5),
)
def test_bad_json_is_refused_with_its_place(text, why):
    with pytest.raises(UsageError, match=why):
        forms.parse(Stage.REQUIREMENTS, text, str)
