import pytest

from tests.support.pipeline import Pipeline
from tests.support.product import blog, shop, twiceshy

__all__ = ["blog", "shop", "twiceshy"]


@pytest.fixture
def full(twiceshy, shop, monkeypatch):
    monkeypatch.chdir(shop)
    return Pipeline(twiceshy)
