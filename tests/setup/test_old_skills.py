"""`init`, for someone who has used a prompt-only skill."""

import pytest

from tests.support.product import files_under
from tests.support.terminal import in_terminal

# Every key that the skill documents, none at our default, spelled as its users spell them.
CONFIG = """\
# 自循环优化器配置
version: "3.0"
hooks:
  enabled:
    command_failure: false   # 命令失败
    user_correction: false
    capability_gap: False
    api_error: no
    knowledge_outdated: false
    better_approach: false
paths:
  learnings_dir: "./notes/learnings/"
  promotion_log: notes/promoted.md
  extraction_log: 'notes/extracted.md'
promotion: {threshold: 2, high_value_auto: false}
extraction:
  threshold: 8
  auto_install: false
  require_confirmation: true
dedup:
  semantic: false
  semantic_threshold: 0.90
  cross_session_window: 10
impact_score:
  enabled: false
  promote_threshold: 8
  weights:
    scope: 0.5
    recurrence: .25
    universality: 0.25
concurrency:
  mode: "direct_append"
  merge_on_task_end: false
backend:
  type: dotlearnings
  auto_migrate: true
retention:
  days: 60
  max_in_active: 500
archive:
  auto: false
  max_age: 730
  compress: false
coexistence:
  mode: off
gitignore:
  mode: team-shared
learning_format:
  mode: standard
"""
KEYS = 34


def old_skill(folder, config, name="self-loop-optimizer"):
    skill = folder / ".claude" / "skills" / name
    skill.mkdir(parents=True)
    (skill / "SKILL.md").write_text(f"---\nname: {name}\n---\n")
    (skill / "config.yaml").write_bytes(config.encode() if isinstance(config, str) else config)
    return skill


def init(twiceshy):
    return twiceshy("init", "--host", "claude-code", "--no-history", "--yes").out


def chosen(twiceshy):
    settings = twiceshy.json("config", "show")["settings"]
    return {key: one["value"] for key, one in settings.items() if one["source"] != "default"}


@pytest.mark.parametrize("data", [CONFIG, CONFIG.replace("\n", "\r\n").encode("utf-8-sig")])
def test_every_key_is_carried_over_and_works_as_it_is(twiceshy, home, data):
    skill = old_skill(home, data, name="my-notes")
    before = files_under(skill)
    assert "left out: version" in init(twiceshy)
    carried = chosen(twiceshy)
    assert (len(carried), carried["coexistence.mode"]) == (KEYS, "off")
    assert (files_under(skill), "differ" in init(twiceshy)) == (before, False)
    (twiceshy.data / "config.yaml").write_bytes(before[skill / "config.yaml"])
    assert chosen(twiceshy) == carried | {"paths.learnings_dir": "./notes/learnings/"}


def test_each_key_that_is_left_out_has_its_reason(twiceshy, home):
    skill = old_skill(
        home,
        "autonomy: auto\nretention: {days: 5, max_in_active: 7}\npromotion: {threshold: many}\n"
        "paths: {learnings_dir: outputs/learnings/, promotion_log: logs/promoted.md}\n",
    )
    (skill / "logs").mkdir()
    (skill / "config.local.yaml").write_text("retention:\n  max_in_active: 9\n")
    old_skill(home, "retention: {days: 1}\n", name="pdf")
    twiceshy("config", "set", "retention.days", "45")
    said = init(twiceshy)
    assert all(why in said for why in ("out: autonomy", "stays 45", "whole number", "by itself"))
    assert "pdf" not in said
    assert chosen(twiceshy) == {
        "retention.days": 45,
        "retention.max_in_active": 9,
        "paths.promotion_log": "~/.claude/skills/self-loop-optimizer/logs/promoted.md",
    }


def test_a_broken_config_does_not_stop_init(twiceshy, home):
    old_skill(home, "retention:\n\tdays: 5\n")
    assert "config.yaml, line 2" in init(twiceshy)


def test_a_clones_settings_need_a_yes_of_their_own(twiceshy, shop, monkeypatch):
    old_skill(shop, "retention: {days: 5}\n")
    monkeypatch.chdir(shop)
    assert "Not carried over" in init(twiceshy)
    assert chosen(twiceshy) == {}
    in_terminal("init", "--host", "claude-code", "--no-history", typed="y\nn\n")
    assert chosen(twiceshy) == {"retention.days": 5}


def test_an_agent_carries_nothing_over(twiceshy, home, monkeypatch):
    old_skill(home, "retention: {days: 5}\n")
    monkeypatch.setenv("CLAUDECODE", "1")
    init(twiceshy)
    assert chosen(twiceshy) == {}
