"""Tables as database engines save them."""

import json
import sqlite3
import struct
from contextlib import closing

from benchmarks.estate.rows import Rows


def _create(name: str, table: Rows, quotes: str = "{}", kind: str = "varchar(255)") -> str:
    columns = ",\n".join(f"  {quotes.format(heading)} {kind}" for heading in table[0])
    return f"CREATE TABLE {quotes.format(name)} (\n{columns}\n)"


def _values(row: dict[str, str], prefix: str = "") -> str:
    cells = (cell if cell.isdigit() else f"{prefix}'{cell}'" for cell in row.values())
    return f"({','.join(cells)})"


def mysql(tables: dict[str, Rows], *, with_rows: bool = True) -> str:
    text = (
        "-- MySQL dump 10.13  Distrib 8.0.36, for Linux (x86_64)\n--\n"
        "-- Host: localhost    Database: live\n-- Server version\t8.0.36\n\n"
        "/*!50503 SET NAMES utf8mb4 */;\n/*!40103 SET TIME_ZONE='+00:00' */;\n"
    )
    for name, table in tables.items():
        text += f"\n--\n-- Table structure for table `{name}`\n--\n\n"
        text += f"DROP TABLE IF EXISTS `{name}`;\n{_create(name, table, '`{}`')} ENGINE=InnoDB;\n"
        if with_rows:
            text += f"\n--\n-- Dumping data for table `{name}`\n--\n\nLOCK TABLES `{name}` WRITE;\n"
            text += f"INSERT INTO `{name}` VALUES {','.join(map(_values, table))};\n"
            text += "UNLOCK TABLES;\n"
    return text + "\n-- Dump completed on 2024-03-04  2:00:07\n"


def phpmyadmin(name: str, table: Rows) -> str:
    headings = ", ".join(f"`{heading}`" for heading in table[0])
    return (
        "-- phpMyAdmin SQL Dump\n-- version 5.2.1\n-- Server version: 10.6.16-MariaDB\n\n"
        f"START TRANSACTION;\n\n{_create(name, table, '`{}`')};\n\n"
        f"INSERT INTO `{name}` ({headings}) VALUES\n"
        + ",\n".join(map(_values, table))
        + ";\nCOMMIT;\n"
    )


def postgresql(name: str, table: Rows, *, with_rows: bool = True) -> str:
    text = (
        "--\n-- PostgreSQL database dump\n--\n\n-- Dumped from database version 15.6\n\n"
        "SET statement_timeout = 0;\nSET client_encoding = 'UTF8';\n\n"
        f"{_create('public.' + name, table, kind='text')};\n\n"
        f"ALTER TABLE public.{name} OWNER TO app;\n\n"
    )
    if with_rows:
        text += f"COPY public.{name} ({', '.join(table[0])}) FROM stdin;\n"
        text += "".join("\t".join(row.values()) + "\n" for row in table) + "\\.\n\n"
    return text + "--\n-- PostgreSQL database dump complete\n--\n"


def sql_server(name: str, table: Rows) -> str:
    headings = ", ".join(f"[{heading}]" for heading in table[0])
    inserts = (f"INSERT [dbo].[{name}] ({headings}) VALUES {_values(row, 'N')}\n" for row in table)
    create = _create(name, table, "[{}]", "[nvarchar](255) NULL")
    return f"USE [Live]\nGO\nSET ANSI_NULLS ON\nGO\n{create}\nGO\n{''.join(inserts)}GO\n"


def oracle(name: str, table: Rows) -> str:
    start = f"Insert into {name} ({','.join(table[0]).upper()}) values "
    inserts = "".join(f"{start}{_values(row)};\n" for row in table)
    return f"REM INSERTING into {name}\nSET DEFINE OFF;\n{inserts}"


def sqlite_text(name: str, table: Rows) -> str:
    inserts = "".join(f"INSERT INTO {name} VALUES{_values(row)};\n" for row in table)
    create = _create(name, table, kind="TEXT")
    return f"PRAGMA foreign_keys=OFF;\nBEGIN TRANSACTION;\n{create};\n{inserts}COMMIT;\n"


def sqlite(tables: dict[str, Rows], *, with_rows: bool = True) -> bytes:
    with closing(sqlite3.connect(":memory:")) as database:
        for name, table in tables.items():
            database.execute(_create(name, table, kind="TEXT"))
            for row in table if with_rows else []:
                database.execute(f"INSERT INTO {name} VALUES {_values(row)}")
        database.commit()
        return database.serialize()


def bson(table: Rows) -> bytes:
    def document(number: int, row: dict[str, str]) -> bytes:
        body = b"\x07_id\0" + struct.pack(">IQ", 1_700_000_000, number)
        for heading, cell in row.items():
            body += b"\x02%b\0%b%b\0" % (
                heading.encode(),
                struct.pack("<i", len(cell) + 1),
                cell.encode(),
            )
        return struct.pack("<i", len(body) + 5) + body + b"\0"

    return b"".join(document(number, row) for number, row in enumerate(table))


def redis(table: Rows) -> bytes:
    """A snapshot saved with its compression and checksum turned off."""

    def string(text: str) -> bytes:
        size = len(text)
        return (bytes([size]) if size < 64 else (0x4000 | size).to_bytes(2)) + text.encode()

    entries = (b"\0" + string(f"user:{row['id']}") + string(json.dumps(row)) for row in table)
    head = b"REDIS0010\xfa" + string("redis-ver") + string("7.0.15") + b"\xfe\0"
    return head + b"".join(entries) + b"\xff" + bytes(8)


def dbase(table: Rows) -> bytes:
    width, count = 48, len(table[0])
    head = struct.pack("<4BIHH20x", 3, 124, 3, 4, len(table), 33 + 32 * count, 1 + width * count)
    fields = (
        struct.pack("<11sc4xB15x", name[:10].upper().encode(), b"C", width) for name in table[0]
    )
    records = "".join(" " + "".join(cell.ljust(width) for cell in row.values()) for row in table)
    return head + b"".join(fields) + b"\r" + records.encode() + b"\x1a"
