import re
from pathlib import Path

import twiceshy


def test_no_group_is_repeated_possessively():
    """Before 3.11.5, as on Debian 12, `(?:...)*+` keeps what a failed round matched.

    `(?>(?:...)*)` means the same and works everywhere.
    """
    lines = [
        f"{file.name}: {line.strip()}"
        for file in Path(twiceshy.__file__).parent.rglob("*.py")
        for line in file.read_text("utf-8").splitlines()
        if re.search(r"(?<![\\(])\)(?:[*+?]|\{[\d,]+\})\+", line)
    ]
    assert lines == []
