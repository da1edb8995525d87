import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.safety import test_harmless, test_secrets
from tests.safety.marked import fill
from twiceshy.core.errors import UsageError
from twiceshy.safety.redact import Redactor

KEY = fill("ghp_{36}").text
TEMPLATES = test_secrets.SETTINGS + test_secrets.COMMANDS + test_secrets.PROSE
TEXTS = [
    fill(template).text for template in TEMPLATES + test_secrets.PERSONAL + test_harmless.OUTPUT
]
FRAGMENTS = st.sampled_from(
    [*TEXTS, *" \n\r'\"=:@/\\<>", "\x1b[", "<TOKEN>", "/home/a", "密码", "key"]
)


def redact(text, *patterns):
    return Redactor(patterns).redact(text).text


def test_kinds_name_each_replacement_once():
    redacted = Redactor().redact(f"GH_TOKEN={KEY} ssh 10.1.2.3 ls /home/ann /home/bo")
    assert redacted.text == "GH_TOKEN=<TOKEN> ssh <REDACTED> ls ~ ~"
    assert redacted.kinds == ("api_key", "private_ip", "home_path", "home_path")


@pytest.mark.parametrize(
    "noise",
    [
        "\x1b[1;31m",
        "\x1b]8;;x\x07",
        "\x1b(B",
        "\x00",
        "\r",
        "\u200b",
        "\xad",
        "\U000e0041",
        "\ud83d",
    ],
    ids=ascii,
)
@given(at=st.integers(1, len(KEY) - 1))
def test_nothing_unseen_can_split_a_secret(noise, at):
    assert redact(f"use {KEY[:at]}{noise}{KEY[at:]} now") == "use <TOKEN> now"


def test_line_ends_and_tabs_survive():
    assert redact("a\tb\r\n 50%\rerror: c\n") == "a\tb\n 50%\nerror: c\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("cd /Users/ann.lee/src && ls /home/bo", "cd ~/src && ls ~"),
        ("PATH=/usr/bin:/Users/ann/bin", "PATH=/usr/bin:~/bin"),
        ("cc -I/home/ann/include >/home/ann/log", "cc -I~/include >~/log"),
        ("file:///Users/ann/a.js", "file://~/a.js"),
        ("file:///C:/Users/ann/a.js", "file:///~/a.js"),
        (r"type C:\Users\王伟\a.txt", r"type ~\a.txt"),
        ("/c/Users/ann/src", "~/src"),
        ("/Users/o'neil/src /home/Σοφία/src /home/สมชาย/src", "~/src ~/src ~/src"),
        (r"ls /Users/ann\ lee/src '/Users/Ann Lee/src'", "ls ~/src '~/src'"),
        (r"C:\Users\ann lee\AppData C:\Users\Ann (Work)\src", r"~\AppData ~\src"),
        ("cp /Users/ann build/out", "cp ~ build/out"),
        ("ls /home/deploy/app /root/.cache", "ls /home/deploy/app /root/.cache"),
        (r'"one\n/home/ann/two"', r'"one\n~/two"'),
        ("找不到/home/ann/a.txt", "找不到~/a.txt"),
        ("projects/-home-ann-shop C--Users-ann-shop", "projects/-home-¤-shop C--Users-¤-shop"),
    ],
)
def test_home_paths_become_relative(text, expected):
    assert redact(text) == expected.replace("¤", "<REDACTED>")


def test_the_current_home_is_known_wherever_it_is(monkeypatch):
    monkeypatch.setenv("HOME", "/data/staff/ann-lee")
    text = "/data/staff/ann-lee/a /data/staff/ann-leeds -data-staff-ann-lee-a"
    assert redact(text) == "~/a /data/staff/ann-leeds -data-staff-<REDACTED>-a"


@pytest.mark.parametrize("name", ["ann (old)", "ann,lee", "王（工作）", "a&b #2"])
def test_the_current_home_is_known_whatever_its_name_holds(name, monkeypatch):
    monkeypatch.setenv("HOME", f"/home/{name}")
    escaped = name.replace(" ", "\\ ").replace("(", "\\(")
    assert redact(f"cd '/home/{name}/a' /home/{escaped}/b") == "cd '~/a' ~/b"


def test_root_is_a_home_only_to_root(monkeypatch):
    monkeypatch.setenv("HOME", "/root")
    assert redact("ls /root/a /rootfs </root> /srv/root") == "ls ~/a /rootfs </root> /srv/root"


def test_a_home_that_names_nobody_is_left_alone(monkeypatch):
    monkeypatch.setenv("HOME", "/tmp")
    assert redact("GOCACHE=/tmp/go-build") == "GOCACHE=/tmp/go-build"


def test_a_users_pattern_replaces_its_whole_match():
    redacted = Redactor([r"ACME-(\d+)", "项目：.."]).redact("见 ACME-41，项目：天枢。")
    assert redacted == ("见 <REDACTED>，<REDACTED>。", ("custom", "custom"))


@pytest.mark.parametrize("pattern", ["[A-Z]{4}", "x*", "<", "ED> b"])
def test_a_users_pattern_never_breaks_a_mask(pattern):
    once = redact("a 10.1.2.3 b", pattern)
    assert once in ("a <REDACTED> b", "a <REDACTED>")
    assert redact(once, pattern) == once


def test_a_bad_pattern_is_refused_with_its_cause_and_no_noise(capfd):
    with pytest.raises(UsageError, match=r"`ticket-\(\\d`.*missing \)"):
        Redactor([r"ticket-(\d"])
    assert capfd.readouterr().err == ""


@given(st.lists(FRAGMENTS | st.text(max_size=5), max_size=6).map("".join))
def test_redacting_twice_changes_nothing(text):
    once = redact(text)
    assert Redactor().redact(once) == (once, ())


@given(st.sampled_from(TEXTS), st.sampled_from(TEXTS))
def test_a_key_is_found_whatever_surrounds_it(left, right):
    assert KEY[4:14] not in redact(f"{left} {KEY} {right}")


def test_nearly_every_unlabelled_random_token_is_found():
    tokens = [fill("{32}", seed).text for seed in range(500)]
    assert sum(redact(token) == "<TOKEN>" for token in tokens) >= 490
