"""Debian 11 and RHEL 9 ship SQLite 3.34, so our SQL uses nothing that came later."""

import ast
import re
from pathlib import Path

import pytest

import twiceshy

SOURCE = Path(twiceshy.__file__).parent
TOO_NEW = re.compile(
    r"\bRETURNING\b|\bDROP COLUMN\b|\bON CONFLICT DO UPDATE\b|\bMATERIALIZED\b"
    r"|\b(?:RIGHT|FULL)(?: OUTER)? JOIN\b|\bIS (?:NOT )?DISTINCT FROM\b|[),] ?STRICT\b|->> ?'"
    r"|\b(?:unixepoch|concat|concat_ws|string_agg|octet_length|unhex|timediff|jsonb\w*)\("
    r"|\bpragma_table_list\b|\bPRAGMA table_list\b"
)
IS_SQL = re.compile(r"\b(?:SELECT|INSERT|UPDATE|DELETE|CREATE|ALTER|PRAGMA)\b")


def statements():
    for file in SOURCE.rglob("*.sql"):
        yield file.name, file.read_text("utf-8")
    for file in SOURCE.rglob("*.py"):
        if "sqlite3" in (source := file.read_text("utf-8")):
            for node in ast.walk(ast.parse(source)):
                if isinstance(node, ast.Constant) and IS_SQL.search(str(node.value)):
                    yield f"{file.name}:{node.lineno}", str(node.value)


def test_no_statement_needs_a_newer_sqlite():
    found = list(statements())
    assert len(found) > 100
    assert [place for place, sql in found if TOO_NEW.search(" ".join(sql.split()))] == []


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM notes WHERE id = ? RETURNING text",
        "ALTER TABLE notes DROP COLUMN text",
        "INSERT INTO notes VALUES (?) ON CONFLICT DO UPDATE SET n = n + 1",
        "CREATE TABLE notes (id TEXT) STRICT",
        "SELECT detail ->> '$.why' FROM notes",
        "SELECT unixepoch()",
    ],
)
def test_the_check_knows_the_newer_forms(sql):
    assert TOO_NEW.search(sql)
