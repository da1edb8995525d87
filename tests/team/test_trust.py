import shutil

from tests.support.product import git, repository
from twiceshy.app.home import Home
from twiceshy.team import trust


def trusted(folder, *, on=True):
    home = Home.find()
    with home.store() as db:
        trust.trust(db, home.folder, folder, on=on)
    return home.folder


def test_trust_belongs_to_one_checkout(home):
    shop = repository(home / 'my "shop" 店', remote="https://example.com/shop.git")
    (shop / "src").mkdir()
    git(home, "clone", shop, "copy")
    git(shop, "worktree", "add", home / "tree")
    inner = repository(shop / "vendor" / "lib")
    data = trusted(shop / "src")
    assert trust.trusted(data) == [shop]
    assert trust.is_trusted(data, shop / "src")
    assert not any(trust.is_trusted(data, f) for f in (home / "copy", home / "tree", inner, home))
    trusted(shop, on=False)
    assert not trust.is_trusted(data, shop)


def test_another_repository_in_the_same_folder_is_not_trusted(home):
    data = trusted(repository(home / "shop", remote="https://example.com/shop.git"))
    shutil.rmtree(home / "shop")
    assert trust.trusted(data) == []
    repository(home / "shop", remote="https://example.org/other.git")
    assert not trust.is_trusted(data, home / "shop")
    assert trust.trusted(data) == []


def test_trust_in_a_folder_outside_any_repository_covers_nothing_below_it(home):
    data = trusted(home)
    assert trust.is_trusted(data, home)
    assert not trust.is_trusted(data, home / "Downloads")
    assert trust.trusted(data) == []
