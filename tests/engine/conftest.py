from tests.support.product import blog, host, shop, twiceshy

__all__ = ["blog", "host", "shop", "twiceshy"]
