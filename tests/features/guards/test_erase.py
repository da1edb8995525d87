from twiceshy.hook.guard_order import EDIT, Ledger


def test_forget_reaches_the_paths_that_the_hook_noted(twiceshy, shop):
    twiceshy.remember("Prices are whole cents.", shop)
    ledger = Ledger(str(twiceshy.data), "one")
    for name in ("clients/marmot.md", "cart.py"):
        ledger.add(EDIT, str(shop), f"{shop}/{name}", "absent")
    twiceshy("forget", "marmot", "--yes")
    assert [row[2] for row in ledger.rows()] == [f"{shop}/cart.py"]
