from tests.support.loop import github, skills
from tests.support.product import shop, twiceshy

__all__ = ["github", "shop", "skills", "twiceshy"]
