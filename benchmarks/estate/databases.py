"""Databases and dumps, with rows and without."""

from benchmarks.estate import dumps
from benchmarks.estate.planting import Estate
from benchmarks.estate.rows import CUSTOMERS, PRODUCTS, USERS, rows
from benchmarks.estate.textfiles import saved


def plant(estate: Estate) -> None:
    _plant_with_rows(estate)
    _plant_without_rows(estate)


def _plant_with_rows(estate: Estate) -> None:
    dice = estate.dice

    def add(path: str, what: str, content: str | bytes) -> None:
        estate.problem(path, "database or dump", f"{what}, with people's records.", content)

    add("shop.example/backup/live.sql", "A MySQL dump", dumps.mysql({"users": rows(dice, USERS)}))
    large = {"books": rows(dice, PRODUCTS, 25_000), "customers": rows(dice, CUSTOMERS)}
    add("shop.example/files/monday.txt", "A long MySQL dump", dumps.mysql(large))
    for path, what, write, columns in [
        ("college.example/old/localhost", "A phpMyAdmin export", dumps.phpmyadmin, USERS),
        ("studio.example/tmp/schema.sql", "A full PostgreSQL dump", dumps.postgresql, USERS),
        ("freight.example/out/nightly.out", "A PostgreSQL dump", dumps.postgresql, CUSTOMERS),
        ("college.example/registry/load.txt", "An Oracle export", dumps.oracle, CUSTOMERS),
        ("studio.example/tmp/before-upgrade", "A SQLite dump", dumps.sqlite_text, USERS),
    ]:
        add(path, what, write("members", rows(dice, columns)))
    script = dumps.sql_server("Patients", rows(dice, CUSTOMERS + ",diagnosis"))
    add("clinic.example/it/script.sql", "A SQL Server script in UTF-16", saved(script, "utf-16"))
    for path, name, columns in [
        (
            "college.example/portal/db.sqlite3",
            "auth_user",
            "id,password=django_hash,username,email",
        ),
        ("shop.example/var/store.dat", "customers", CUSTOMERS),
        ("clinic.example/kiosk/cache", "visits", "id,name,dob=born,phone,diagnosis"),
    ]:
        add(path, "A SQLite database", dumps.sqlite({name: rows(dice, columns)}))
    for path, what, save, columns in [
        ("studio.example/dump/app/users.bson", "A MongoDB collection", dumps.bson, USERS),
        ("studio.example/var/dump.rdb", "A Redis snapshot", dumps.redis, USERS),
        ("freight.example/out/snapshot.1", "A Redis snapshot", dumps.redis, CUSTOMERS),
        ("clinic.example/legacy/MAIN.DBF", "A dBase table", dumps.dbase, CUSTOMERS),
    ]:
        add(path, what, save(rows(dice, columns)))


def _plant_without_rows(estate: Estate) -> None:
    tables = {"users": rows(estate.dice, USERS, 1), "customers": rows(estate.dice, CUSTOMERS, 1)}
    mysql = dumps.mysql(tables, with_rows=False)
    postgresql = dumps.postgresql("users", tables["users"], with_rows=False)
    files: list[tuple[str, str, str | bytes]] = [
        ("shop.example/install/schema.sql", "A MySQL schema", mysql),
        ("college.example/backup/dump.sql", "A MySQL dump of structure only", mysql + "\n"),
        ("studio.example/db/structure.sql", "A PostgreSQL schema", postgresql),
        ("clinic.example/it/database.sql", "A schema in UTF-16", saved(postgresql, "utf-16")),
        ("studio.example/db/users.db", "SQLite tables", dumps.sqlite(tables, with_rows=False)),
        ("college.example/lab/db.sqlite3", "An empty file", b""),
        ("freight.example/cache/dump.rdb", "An empty Redis snapshot", dumps.redis([])),
    ]
    for path, what, content in files:
        estate.look_alike(path, "sql or database with no rows", f"{what}, with no rows.", content)
