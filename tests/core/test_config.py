import contextlib
import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twiceshy.core.config import SETTINGS, Config
from twiceshy.core.config_files import load, template, with_value, without_key
from twiceshy.core.errors import TwiceshyError, UsageError

PATTERNS, FOLDERS = "privacy.redact_patterns", "privacy.exclude_projects"


@pytest.fixture
def file(home):
    return home / "config.yaml"


@pytest.fixture
def read(file):
    def read(text):
        file.write_bytes(text.encode() if isinstance(text, str) else text)
        return load(file)

    return read


@pytest.fixture
def project(home):
    (home / "shop/.twiceshy").mkdir(parents=True)
    return home / "shop"


def test_without_a_file_the_defaults_hold_and_yaml_is_not_imported(file, project):
    loaded = load(file, project)
    assert loaded.config == Config(brief_tokens=2000, hint_tokens=80, prompt_tokens=800)
    assert loaded.sources == {setting.key: "default" for setting in SETTINGS}
    assert loaded.warnings == ()
    script = (
        "import sys, pathlib; from twiceshy.core import config_files;"
        "config_files.load(pathlib.Path('none.yaml'), pathlib.Path('.'));"
        "sys.exit('ruamel.yaml' in sys.modules or 're2' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize(
    "text",
    [
        "recall:\n  brief_tokens: 9\nnotices: off\nprivacy:\n  exclude_projects:\n  - ~/客户\n",
        "recall.brief_tokens: '9'\r\nnotices: No\r\nprivacy.exclude_projects: ~/客户",
        '---\n{"recall": {"brief_tokens": 9}, "notices": false,\n'
        ' "privacy": {"exclude_projects": ["~/客户"]}}\n---\n',
    ],
)
def test_a_file_reads_the_same_however_it_is_written(read, text, encoding):
    loaded = read(text.encode(encoding))
    assert loaded.config == Config(brief_tokens=9, notices=False, exclude_projects=("~/客户",))
    assert loaded.warnings == ()


def test_a_bare_tilde_in_a_list_is_the_home_folder(read):
    assert read(f"{FOLDERS}:\n- ~\n").config.exclude_projects == ("~",)


def test_later_files_win_and_a_project_sets_only_recall(file, project):
    shared, local = project / ".twiceshy/config.yaml", project / ".twiceshy/config.local.yaml"
    file.write_text(f"recall: {{brief_tokens: 1, hint_tokens: 1, prompt_tokens: 1}}\n{PATTERNS}: x")
    shared.write_text(f"recall: {{hint_tokens: 2, prompt_tokens: 2}}\n{PATTERNS}: []\n")
    local.write_text("recall.prompt_tokens: 3\n")
    loaded = load(file, project)
    assert loaded.config == Config(
        brief_tokens=1, hint_tokens=2, prompt_tokens=3, redact_patterns=("x",)
    )
    sources = [
        loaded.sources[f"recall.{name}_tokens"] for name in ("brief", "hint", "prompt", "rules")
    ]
    assert sources == [str(file), str(shared), str(local), "default"]
    [warning] = loaded.warnings
    assert f"{shared}, line 2: a project cannot set {PATTERNS}" in warning


@pytest.mark.parametrize(
    ("text", "nearest"),
    [
        ("recall:\n  breif_tokens: 3\n", "recall.brief_tokens"),
        ('"notice\\e[2J": off\n', "notices"),
    ],
)
def test_an_unknown_key_is_a_warning_with_the_nearest(read, text, nearest):
    loaded = read(text)
    [warning] = loaded.warnings
    assert warning.endswith(f"The nearest is {nearest}.")
    assert warning.isprintable()
    assert loaded.config == Config()


BROKEN = [
    (b"# mine\nrecall.hint_tokens: many\n", "line 2: recall.hint_tokens must be a whole number"),
    (b"recall.hint_tokens: -1\n", "must be a whole number"),
    (b"recall: 400\n", "such as recall.brief_tokens"),
    (b"recall.hint_tokens: 1\nrecall:\n  hint_tokens: 2\n", "line 3: .* set twice"),
    (b"recall:\n\thint_tokens: 1\n", "line 2: .*not tabs"),
    (b"notices:off\n", "space after the colon"),
    (b"a: &a [1]\nb: [*a, *a]\n", "line 2: aliases"),
    (b"a: 1\n---\nb: 2\n", "line 3: a second document"),
    (b'a: "\\UFFFFFFFF"', "line 1"),
    (b"%YAML 1.9\n---\na: 1\n", "line 1"),
    pytest.param(b"a: " + b"[" * 5000, "nested more than", id="deep"),
    pytest.param(b"#" * 70_000, "larger than 64 KB", id="large"),
    ("a: 1\n# 客户\n".encode("gbk"), "line 2: this is not UTF-8"),
]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        *BROKEN,
        (b"notices: maybe\n", "on or off"),
        (b"privacy.redact_patterns: [ok, '(?<=a)b']", "item 2 is not an RE2 pattern"),
        (b'privacy.redact_patterns: ["\\bACME"]', "single quotes"),
        (b'privacy.redact_patterns: ["\\d+"]', "single quotes"),
        (b"privacy.redact_patterns:\n- key: value\n", "single quotes"),
        (b"privacy.exclude_projects:\n- */secret\n", "line 2: .*single quotes"),
        (b"privacy.exclude_projects: [clients]", "full path"),
    ],
)
def test_a_broken_user_file_stops_the_work(read, file, data, message, capfd):
    with pytest.raises(TwiceshyError, match=message) as caught:
        read(data)
    assert str(file) in str(caught.value)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(("data", "message"), BROKEN)
def test_a_broken_project_file_is_only_a_warning(file, project, data, message):
    (project / ".twiceshy/config.yaml").write_bytes(data)
    (project / ".twiceshy/config.local.yaml").write_text("recall.brief_tokens: 7\n")
    loaded = load(file, project)
    assert loaded.config == Config(brief_tokens=7)
    assert "ignored" in loaded.warnings[-1]


def test_a_project_file_that_is_a_pipe_is_not_opened(file, project):
    os.mkfifo(project / ".twiceshy/config.yaml")
    assert "not a regular file" in load(file, project).warnings[0]


def test_the_template_sets_nothing_and_its_examples_are_the_defaults(read, file):
    assert set(read(template()).sources.values()) == {"default"}
    text = template()
    for setting in SETTINGS:
        text = text.replace(f"# {setting.key}:", f"{setting.key}:")
    loaded = read(text)
    assert (loaded.config, set(loaded.sources.values())) == (Config(), {str(file)})


def test_a_key_set_in_the_template_goes_under_its_explanation():
    text = with_value(template(), "notices", "false")
    assert "# notices: on\nnotices: off\n" in text
    assert without_key(text, "notices") == template()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "recall.hint_tokens: 5\n"),
        ("# mine", "# mine\nrecall.hint_tokens: 5\n"),
        ("{}\n", "{recall.hint_tokens: 5}\n"),
        ("recall.hint_tokens:   80  # 少\r\n", "recall.hint_tokens:   5  # 少\r\n"),
        ("recall.hint_tokens: # none\n", "recall.hint_tokens: 5 # none\n"),
        ("recall.hint_tokens: many\n", "recall.hint_tokens: 5\n"),
        ("recall: # mine\nnotices: on\n", "recall: # mine\n  hint_tokens: 5\nnotices: on\n"),
        ("recall: {brief_tokens: 1}\n", "recall: {hint_tokens: 5, brief_tokens: 1}\n"),
        (
            "recall:\r\n    brief_tokens: 1 # a\r\n\r\n# b\r\nnotices: on",
            "recall:\r\n    brief_tokens: 1 # a\r\n    hint_tokens: 5\r\n\r\n# b\r\nnotices: on",
        ),
    ],
)
def test_setting_a_key_keeps_comments_and_layout(before, after):
    assert with_value(before, "recall.hint_tokens", "5") == after


def test_a_list_keeps_its_lines_and_comments():
    text = "privacy:\n  exclude_projects:\n    - /a  # NDA\n    # old\n    - /b\n# end\n"
    assert with_value(text, FOLDERS, "[/a, ~/c]") == text.replace("- /b", "- '~/c'")
    assert with_value(text, FOLDERS, "[]") == "privacy:\n  exclude_projects: []\n    # old\n# end\n"
    assert without_key(text, FOLDERS) == "privacy:\n  # NDA\n  # old\n# end\n"


@pytest.mark.parametrize(
    ("raw", "items"),
    [
        (r"[A-Z]{3}-\d+", (r"[A-Z]{3}-\d+",)),
        (r"['a,b', it''s, '\d # x']", ("a,b", "it''s", r"\d # x")),
        ("key: 'value'", ("key: 'value'",)),
        ("[]", ()),
    ],
)
def test_a_list_takes_flow_syntax_or_one_item(read, raw, items):
    assert read(with_value("", PATTERNS, raw)).config.redact_patterns == items


def test_wrong_requests_are_usage_errors():
    with pytest.raises(UsageError, match=r"nearest is recall\.brief_tokens"):
        with_value("", "brief", "1")
    with pytest.raises(UsageError, match="nearest is notices"):
        without_key("", "notice")
    with pytest.raises(UsageError, match="whole number"):
        with_value("", "recall.brief_tokens", "1.5")
    with pytest.raises(TwiceshyError, match="line 2"):
        with_value("a: 1\n  b: 2\n", "notices", "on")


def test_a_misspelt_or_repeated_key_can_be_removed():
    assert without_key("notice: off\n# mine\n", "notice") == "# mine\n"
    assert without_key("notices: off\n# mine\nnotices: on\n", "notices") == "# mine\n"


LAYOUTS = [
    "# keep\n",
    template() + "# keep\n",
    "recall:\n    hint_tokens: 3\n# keep\nprivacy:\n    redact_patterns:\n    - a\n    - b",
    "---\r\n# keep\r\nrecall: {brief_tokens: 3, hint_tokens: 4}\r\nprivacy:\r\n...\r\n",
    '{\n  "notices": true, # keep\n  "privacy": {"exclude_projects": ["/a"]}\n}\n',
    "  privacy.redact_patterns: [\n    a, # keep\n    b\n  ]\n  notices:\n",
]
ITEMS = st.text("ab 客'\"#:,-{}&!%@😀\u3000", min_size=1).map("/".__add__)
VALUES = {
    int: st.integers(1, 999).map(str),
    float: st.sampled_from(["0", ".5", "0.85", "1.0"]),
    bool: st.sampled_from(["on", "off"]),
    tuple: ITEMS,
}
CHANGES = st.sampled_from(SETTINGS).flatmap(
    lambda setting: st.tuples(
        st.just(setting), st.none() | VALUES.get(type(setting.default), st.just(setting.default))
    )
)


@given(st.sampled_from(LAYOUTS), st.lists(CHANGES, max_size=5))
def test_each_change_touches_only_its_own_key(read, text, changes):
    expected = {setting.key: setting.value(read(text).config) for setting in SETTINGS}
    for setting, raw in changes:
        if raw is None:
            text, expected[setting.key] = without_key(text, setting.key), setting.default
        else:
            text, expected[setting.key] = with_value(text, setting.key, raw), setting.parse(raw)
    config = read(text).config
    assert {setting.key: setting.value(config) for setting in SETTINGS} == expected
    assert "# keep" in text


@given(st.lists(st.sampled_from([*"\n\t []{}:,-?&*!|>'\"#%\\a", "notices", "recall", ": ", "- "])))
def test_no_text_crashes_the_reader_or_the_editor(read, pieces):
    text = "".join(pieces)
    with contextlib.suppress(TwiceshyError):
        read(text)
    with contextlib.suppress(TwiceshyError):
        without_key(with_value(text, "notices", "off"), "notices")


def test_the_keys_that_a_project_cannot_set_share_one_warning(tmp_path):
    (tmp_path / ".twiceshy").mkdir()
    (tmp_path / ".twiceshy/config.yaml").write_text("archive: {auto: no}\nautonomy: auto\n")
    (warning,) = load(tmp_path / "none.yaml", tmp_path).warnings
    assert "line 1: a project cannot set archive.auto, autonomy, so they are ignored" in warning


def test_a_setting_keeps_its_value_under_its_former_name(read):
    former = "nudge:\n  enabled: off\n  per_session: 1\n"
    loaded = read(former)
    assert (loaded.config, loaded.warnings) == (Config(notes=False), ())
    assert read(with_value(former, "nudge.enabled", "on")).config.notes
    reset = read(without_key(without_key(former, "notes.enabled"), "nudge.per_session"))
    assert (reset.config, reset.warnings) == (Config(), ())
