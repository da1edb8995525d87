"""Lessons, and searching them."""

import sqlite3
from collections.abc import Iterator

import msgspec

from twiceshy.core.chinese import simplified
from twiceshy.core.lessons import Lesson, Status
from twiceshy.hook.words import is_chinese, words
from twiceshy.store.database import get_meta, set_meta

_COLUMNS = Lesson.__struct_fields__
_AS_JSON = ("text", "cause", "fix", "reason", "tags", "projects", "recall", "overruled")
_SAVE = (
    f"INSERT INTO lessons ({', '.join(_COLUMNS)}) VALUES ({', '.join(f':{c}' for c in _COLUMNS)}) "
    f"ON CONFLICT (id) DO UPDATE SET {', '.join(f'{c} = :{c}' for c in _COLUMNS[1:])} "
    "RETURNING number"
)


def _lesson(row: sqlite3.Row) -> Lesson:
    fields = dict(row) | {column: msgspec.json.decode(row[column]) for column in _AS_JSON}
    return msgspec.convert(fields, Lesson, strict=False)


def get(db: sqlite3.Connection, id: str) -> Lesson | None:
    """By its id, or by the id of a lesson that was merged into it."""
    row = db.execute(
        "SELECT * FROM lessons WHERE id = coalesce("
        "(SELECT lesson FROM lesson_aliases WHERE alias = :id), :id)",
        {"id": id},
    ).fetchone()
    return _lesson(row) if row else None


def every(db: sqlite3.Connection, status: Status | None = None) -> Iterator[Lesson]:
    rows = db.execute("SELECT * FROM lessons WHERE ? IN (status, '')", (status or "",))
    return map(_lesson, rows)


def overruled_by(db: sqlite3.Connection, id: str) -> list[Lesson]:
    rows = db.execute("SELECT * FROM lessons WHERE instr(overruled, ?)", (f'"by":"{id}"',))
    return list(map(_lesson, rows))


def count_by_status(db: sqlite3.Connection) -> dict[str, int]:
    counts = dict(map(tuple, db.execute("SELECT status, count(*) FROM lessons GROUP BY status")))
    return {status.value: counts.get(status, 0) for status in Status}


def save(db: sqlite3.Connection, lesson: Lesson) -> None:
    fields = msgspec.to_builtins(lesson)
    fields |= {column: msgspec.json.encode(fields[column]).decode() for column in _AS_JSON}
    (number,) = db.execute(_SAVE, fields).fetchone()
    said, fix = lesson.text, lesson.fix
    text = " ".join([said.en, said.zh, lesson.symptom, fix.en, fix.zh, *lesson.tags])
    db.execute(
        "INSERT OR REPLACE INTO lesson_words (rowid, words) VALUES (?, ?)",
        (number, " ".join(words(simplified(text)))),
    )
    _count_change(db)


def remove(db: sqlite3.Connection, id: str, merged_into: str) -> None:
    for (number,) in db.execute(
        "DELETE FROM lessons WHERE id = ? RETURNING number", (id,)
    ).fetchall():
        db.execute("DELETE FROM lesson_words WHERE rowid = ?", (number,))
        db.execute("INSERT OR REPLACE INTO lesson_aliases VALUES (?, ?)", (id, merged_into))
        _count_change(db)
    db.execute("DELETE FROM terms WHERE lesson = ?", (id,))
    db.execute("DELETE FROM links WHERE ? IN (lesson, other)", (id,))
    db.execute("DELETE FROM proposals WHERE lesson = ?", (id,))
    db.execute("UPDATE lesson_aliases SET lesson = ? WHERE lesson = ?", (merged_into, id))
    db.execute("UPDATE OR IGNORE deliveries SET lesson = ? WHERE lesson = ?", (merged_into, id))


def revision(db: sqlite3.Connection) -> int:
    """A number that grows whenever a lesson changes."""
    return int(get_meta(db, "revision") or 0)


def _count_change(db: sqlite3.Connection) -> None:
    set_meta(db, "revision", str(revision(db) + 1))


def search(db: sqlite3.Connection, text: str) -> list[Lesson]:
    """The lessons that hold every word, best first. The text is never taken for query syntax."""
    wanted = words(simplified(text))[:50]
    # Chinese is indexed in pairs of characters, so a single one is looked for in the text itself.
    lone = [word for word in wanted if len(word) == 1 and is_chinese(word)]
    query = " ".join(
        f'"{word}"' for word in wanted if word not in lone and any(map(str.isalnum, word))
    )
    if query:
        rows = db.execute(
            "SELECT lessons.* FROM lesson_words JOIN lessons ON number = lesson_words.rowid "
            "WHERE lesson_words MATCH ? ORDER BY rank",
            (query.replace("\0", " "),),
        )
    else:
        rows = db.execute("SELECT * FROM lessons WHERE ?", (bool(lone),))
    return [_lesson(row) for row in rows if all(word in simplified(row["text"]) for word in lone)]
