"""An extracted skill in the real hosts."""

from tests.support.product import host, twiceshy
from tests.support.skills import learn_releases

__all__ = ["host", "twiceshy"]


def test_the_host_lists_an_extracted_skill(twiceshy, host, project, drive):
    learn_releases(twiceshy, project, host)
    twiceshy("skill", "extract", "--yes")
    listed = {"claude-code": "- shop-release: The steps", "codex": "shop-release/SKILL.md"}[host]
    assert listed in drive(host, project, ["true"]).read[1]
