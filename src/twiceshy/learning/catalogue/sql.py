"""Queries that guess at a schema."""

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
        cause="The query names a column `{name}` that its tables do not have",
        remedy="Read the schema before querying, and put strings in single quotes.",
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
        cause="The database that was queried has no table `{name}`",
        remedy="List its tables first, and check that it is the right database.",
        tags=("sql", "schema"),
        programs=("sqlite3", "psql", "mysql", "mariadb", "duckdb", "docker", "kubectl", "wrangler"),
        any_program=True,
    ),
    ErrorClass(
        name="postgres_role",
        about=About.PROJECT,
        phrases=("fatal: role '{name}' does not exist",),
        cause="This PostgreSQL server has no role `{name}`",
        remedy="Connect as the user in the project's configuration.",
        tags=("sql", "postgres"),
        any_program=True,
    ),
)
