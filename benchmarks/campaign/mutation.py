"""Seeded changes to text, bytes and JSON, of the kinds that break parsers."""

import contextlib
import json
import sqlite3
from pathlib import Path
from random import Random

PIECES = [
    *"\0\r\n\t\x1b\x7f\x85\xa0\u2028\u202e\u200b\ufeff\ud800\udc80\U0001f600İßﬁ²٣９完：，",
    *"'\"`\\$(){}[]<>|&;#*?~!=%@:/.,-_ ",
    *"$( ${ $(( <( << <<- <<< <<EOF\nEOF\n && || 2>&1 >& $' @' \\\n ../ ~x/ C:\\ // ://".split(" "),
    *"<!-- --> ``` --- ## ### ** \r\n \x1b[31m %s {0} \\u0000 [REDACTED] file://[ http://[".split(
        " "
    ),
    *["-1", "0", "1e999", "NaN", "9" * 20, "9" * 5000, "0000-00-00", "9999-12-31", "25:61:61"],
    *["sudo ", "env ", "cd ", "bash -c ", "xargs ", "eval ", "x" * 300, "Exit code "],
]
VALUES = [
    *[None, True, False, 0, -1, 1.5, 2**31, 2**63, -(2**63) - 1, 10**30, 1e308, -1e18, 1e15],
    *[float("inf"), float("nan"), "", " ", "\0", "\ud800", "/", "~nobody-at-all", "a/" * 3000],
    *["0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "1969-12-31T00:00:00Z"],
    *[[], {}, [None], [[]], [{}], [1, "a"], {"": None}, {"type": "text"}, "{}", "[]", "null"],
]
_DEEP = "\N{SNOWMAN}deep"  # stands for nesting that `json.dumps` could not write


def text(random: Random, given: str) -> str:
    for _ in range(random.choice([1, 1, 2, 3, 8])):
        start = random.randint(0, len(given))
        end = min(start + random.choice([0, 1, 1, 4, 40]), len(given))
        piece = random.choice(PIECES)
        digits = [at for at, letter in enumerate(given[:4000]) if letter.isdigit()]
        match random.randrange(12):
            case 0:
                given = given[:start]
            case 1:
                given = given[:start] + given[end:]
            case 2:
                given = given[:end] + given[start:end] * random.choice([1, 3, 50]) + given[end:]
            case 3:
                given = given[:start] + piece[:8] * random.choice([2, 40, 1200]) + given[start:]
            case 4:
                given = "".join(some(random, given.splitlines(keepends=True)))
            case 5 | 6 if digits:
                at = random.choice(digits)
                new = random.choice(["0", "9", "99", "²", "٣", "-", "9" * 20, "9" * 5000])
                given = given[:at] + new + given[at + 1 :]
            case _:
                given = given[:start] + piece + given[end:]
    return given


def some(random: Random, items: list) -> list:
    """With one dropped, doubled or moved."""
    items = list(items)
    if items:
        one = items.pop(random.randrange(len(items)))
        for _ in range(random.randrange(3)):
            items.insert(random.randint(0, len(items)), one)
    return items


def value(random: Random, given: object) -> object:
    """A copy with one change, anywhere in it. JSON inside a string is reached too."""
    if isinstance(given, dict | list) and given and random.random() < 0.93:
        copy = given.copy()
        keys = list(given) if isinstance(given, dict) else range(len(given))
        key = random.choices(keys, [1 + 2 * isinstance(given[k], dict | list) for k in keys])[0]
        if random.random() < 0.08:
            del copy[key]
        else:
            copy[key] = value(random, given[key])
        return copy
    if isinstance(given, str) and given.startswith('{"') and random.random() < 0.7:
        try:
            return json.dumps(value(random, json.loads(given)))
        except ValueError:
            pass
    if isinstance(given, str) and random.random() < 0.55:
        return text(random, given)
    return _DEEP if random.random() < 0.02 else random.choice(VALUES)


def encoded(given: object) -> bytes:
    written = json.dumps(given, separators=(",", ":"))
    return written.replace(json.dumps(_DEEP), "[" * 3000 + "]" * 3000).encode()


def data(random: Random, given: bytes) -> bytes:
    changed = text(random, given.decode(errors="surrogateescape"))
    return changed.replace("\ud800", "\udced\udca0\udc80").encode(errors="surrogateescape")


def lines(random: Random, given: bytes) -> bytes:
    rows = [json.loads(line) for line in given.splitlines()]
    for _ in range(random.choice([1, 3, 9])):
        at = random.randrange(len(rows))
        rows[at] = value(random, rows[at])
    rows = some(random, rows) if random.random() < 0.3 else rows
    given = b"".join(encoded(row) + b"\n" for row in rows)
    return data(random, given) if random.random() < 0.15 else given


def database(random: Random, file: Path) -> None:
    with contextlib.closing(sqlite3.connect(file, isolation_level=None)) as db:
        tables = [n for (n,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        cells = [
            (table, column, row, cell)
            for table in tables
            for (column,) in db.execute("SELECT name FROM pragma_table_info(?)", [table])
            for row, cell in db.execute(f"SELECT rowid, {column} FROM {table}")
        ]
        weights = [6 if str(cell[3]).startswith("{") else 1 for cell in cells]
        for table, column, row, cell in random.choices(cells, weights, k=random.choice([1, 3])):
            new, place = value(random, cell), "?"
            if isinstance(new, str):
                new, place = (
                    new.encode(errors="surrogatepass"),
                    random.choice(["CAST(? AS TEXT)"] * 9 + ["?"]),
                )
            # What SQLite refuses to hold, no host can have written.
            with contextlib.suppress(sqlite3.Error, OverflowError):
                db.execute(f"UPDATE {table} SET {column} = {place} WHERE rowid = ?", (new, row))


def transcript(random: Random, file: Path) -> None:
    if file.suffix in (".db", ".sqlite"):
        database(random, file)
    else:
        file.write_bytes(lines(random, file.read_bytes()))
