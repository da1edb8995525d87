import pytest
from hypothesis import given
from hypothesis import strategies as st

from twiceshy.detect.speech.rule_meaning import Relation, idea_of, relation

SAME, OPPOSITE, UNCLEAR, RELATED = Relation


def between(one, other, threshold=0.85):
    return relation(idea_of(one), idea_of(other), threshold)


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("Use uv, not pip.", "prefer uv over pip", SAME),
        ("Use uv, not pip.", "以后都用 uv 装依赖，别再用 pip 了", SAME),
        ("Use uv, not pip.", "把 pip 换成 uv", SAME),
        ("Use uv, not pip.", "replace pip with uv", SAME),
        ("Reply in Chinese", "請用中文回覆", SAME),
        ("Never put emojis in commits", "no emoji in commits please", SAME),
        ("Run the tests before committing", "提交前先跑测试", SAME),
        ("Don't forget to update the changelog", "always update the changelog", SAME),
        ("Never use npm, yarn or bun", "avoid bun, npm or yarn", SAME),
        ("Use uv, not pip.", "Use pip, not uv.", OPPOSITE),
        ("Always use yarn", "Always use pnpm", OPPOSITE),
        ("Indent with tabs", "用空格缩进", OPPOSITE),
        ("Always add comments", "不要写注释", OPPOSITE),
        ("Always answer in English", "用中文回答", OPPOSITE),
        ("Never use npm", "Always use npm for publishing", UNCLEAR),
        ("Always push to main", "Never push to main without asking", UNCLEAR),
        ("Run lint before tests", "Run tests before lint", RELATED),
        ("Indent with 2 spaces", "Indent with 4 spaces", UNCLEAR),
        ("Always convert YAML to JSON", "Always convert JSON to YAML", RELATED),
        ("Always rebase topic onto main", "Never rebase main onto topic", UNCLEAR),
        ("Always write tests", "Always run the tests", RELATED),
        ("先写测试再写代码", "先写代码再写测试", RELATED),
        ("Always run pytest", "Always use pytest", SAME),
        ("Never use npm", "Use pnpm, not npm", RELATED),
        ("Always use git rebase", "Never use git stash", RELATED),
        ("Always write tests", "Never delete failing tests", RELATED),
        ("Write comments in English", "Reply in Chinese", None),
        ("Prices are whole cents", "Never log request bodies", None),
    ],
)
def test_two_rules_are_compared_by_what_they_ask_for_and_against(one, other, expected):
    assert between(one, other) is between(other, one) is expected


def test_the_threshold_nominates_but_never_merges_other_things_or_polarities():
    assert between("Squash feature commits", "Squash small feature commits", 0.9) is not SAME
    assert between("Squash feature commits", "Squash small feature commits", 0.8) is SAME
    assert between("Format files", "Format files with prettier", 0) is not SAME
    assert between("Squash commits", "Squash commits, never merge", 0) is not SAME


WORDS = "use never not instead of npm pnpm tests , . before 别 用 前 把 换成 注释 why -".split()
TEXTS = st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join) | st.text(max_size=30)


@given(TEXTS, TEXTS)
def test_a_relation_is_mutual_and_a_rule_is_the_same_as_itself(one, other):
    assert between(one, other) is between(other, one)
    assert between(one, one) is (SAME if idea_of(one) else None)
