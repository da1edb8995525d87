"""Queries that guess at a schema."""

from twiceshy.core.language import Wording
from twiceshy.learning.catalogue.base import About, ErrorClass

CLASSES: tuple[ErrorClass, ...] = (
    ErrorClass(
        name="sql_column",
        about=About.PROJECT,
        phrases=(
            "no such column: {name}",
            "no such column: '{name}'",
            "has no column named {name}",
            "error: column '{name}' does not exist",
            "error: column '{name}' of relation * does not exist",
            "error: column {name} does not exist",
            "unknown column '{name}' in",
            "referenced column '{name}' not found",
        ),
        cause=Wording(
            "The query names a column `{name}` that its tables do not have",
            "查询用到的列 `{name}` 在所查的表里不存在",
        ),
        remedy=Wording(
            "Read the schema before querying, and put strings in single quotes.",
            "查询前先看表结构，字符串用单引号。",
        ),
        tags=("sql", "schema"),
        programs=("sqlite3", "psql", "mysql", "mariadb", "duckdb", "docker", "kubectl", "wrangler"),
        any_program=True,
    ),
    ErrorClass(
        name="sql_table",
        about=About.PROJECT,
        phrases=(
            "no such table: {name}",
            "error: relation '{name}' does not exist",
            "table '{name}' doesn't exist",
            "table with name {name} does not exist",
        ),
        cause=Wording(
            "The database that was queried has no table `{name}`", "所查的数据库没有表 `{name}`"
        ),
        remedy=Wording(
            "List its tables first, and check that it is the right database.",
            "先列出它的表，并确认没有连错数据库。",
        ),
        tags=("sql", "schema"),
        programs=("sqlite3", "psql", "mysql", "mariadb", "duckdb", "docker", "kubectl", "wrangler"),
        any_program=True,
    ),
    ErrorClass(
        name="postgres_role",
        about=About.PROJECT,
        phrases=("fatal: role '{name}' does not exist",),
        cause=Wording(
            "This PostgreSQL server has no role `{name}`", "这个 PostgreSQL 服务器没有角色 `{name}`"
        ),
        remedy=Wording(
            "Connect as the user in the project's configuration.", "用项目配置里的用户连接。"
        ),
        tags=("sql", "postgres"),
        any_program=True,
    ),
)
